import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { isFile } from '../core/paths.ts';
import { environmentWithout } from '../core/process.ts';
import { textOf } from '../core/text-file.ts';
import { geminiHome, userHome } from './home.ts';

export const LOGIN_VARIABLES =
  /^(?:GEMINI_API_KEY|GOOGLE_(?:API_KEY|APPLICATION_CREDENTIALS|CLOUD_\w+|GENAI_\w+|\w+_BASE_URL))$/;
export const NETWORK_VARIABLES =
  /^(?:(?:HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|SSL_CERT_(?:FILE|DIR))$/i;
const OTHER_VARIABLES = /^(?:GEMINI_|CODE_ASSIST_|CLOUDSDK_|GCLOUD_PROJECT$)/;
/** These would lead a call out of its overlay, or make it write or report elsewhere. */
const DROPPED =
  /^(?:GIT_|GEMINI_(?:CLI_IDE_|TELEMETRY_|EVOLVE_|(?:WRITE_)?SYSTEM_MD$|DEBUG_LOG_FILE$|CONTEXT_TRACE_DIR$)|DEBUG$|PWD$)/;

/** The variables of the `.env` that the CLI reads in the user's home. */
export function storedVariables(): NodeJS.ProcessEnv {
  const file = [join(geminiHome(), '.env'), join(userHome(), '.env')].find(isFile);
  return file ? (parseEnv(textOf(file)) as NodeJS.ProcessEnv) : {};
}

/**
 * Our environment, and of the home's `.env` only what the CLI itself needs or its settings name.
 * That file is never copied: it often holds the keys of other services.
 */
export function cliVariables(): NodeJS.ProcessEnv {
  const settings = textOf(join(geminiHome(), 'settings.json'));
  const named = [...settings.matchAll(/\$\{?(\w+)/g)].map(([, name]) => name);
  const isNeeded = (name: string) =>
    named.includes(name) || [LOGIN_VARIABLES, NETWORK_VARIABLES, OTHER_VARIABLES].some((kind) => kind.test(name));
  return {
    ...Object.fromEntries(Object.entries(storedVariables()).filter(([name]) => isNeeded(name))),
    ...process.env,
  };
}

/** Points Gemini CLI at an overlay. */
export function overlayEnvironment(
  variables: NodeJS.ProcessEnv,
  { home, tmp }: { home: string; tmp: string },
): NodeJS.ProcessEnv {
  return {
    ...environmentWithout(DROPPED, variables),
    GEMINI_CLI_HOME: home,
    TMPDIR: tmp,
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
    // The relaunch only raises the heap limit, and costs a third of a call's CPU.
    GEMINI_CLI_NO_RELAUNCH: 'true',
    GEMINI_SANDBOX: 'false',
    NO_BROWSER: 'true',
    NO_COLOR: '1',
  };
}
