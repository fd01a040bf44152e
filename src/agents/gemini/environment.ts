import { environmentWithout } from '../../core/process.ts';
import type { CallSite } from '../overlay/overlays.ts';

/** Points Gemini CLI at an overlay, and drops what would lead it back out. */
export function overlayEnvironment({ home, tmp }: CallSite): NodeJS.ProcessEnv {
  return {
    ...environmentWithout(
      /^(?:GIT_|GEMINI_CLI_IDE_|GEMINI_TELEMETRY_|GEMINI_WRITE_SYSTEM_MD$|GEMINI_EVOLVE_|DEBUG$|PWD$)/,
    ),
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
