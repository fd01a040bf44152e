import { findSecrets } from '../../core/secrets.ts';
import type { Finding } from '../finding.ts';

const STAND_IN =
  /example|your|dummy|fake|sample|placeholder|changeme|change[_-]me|redacted|replace|insert|here\b|x{4}|0{6}|\*{3}|\.{3}|…|[<>{}$]|\bmy[_-]/i;
/** `password = getpass()` and `token: config.token2` name where the value comes from. */
const CODE = /[:=]\s*[A-Za-z_]\w*(?:[([]|\.[A-Za-z_]+\b)|[:=]\s*["']?[A-Z]+(?:_[A-Z0-9]+)+\W*$/;
/** The login of a database that runs on the developer's own machine. */
const DEFAULT_LOGIN = /^:\/\/(?:([^:]+):\1|[^:]+:(?:pass|pwd|passwd|secret|test|postgres|root|admin|guest|dev))@$/i;

/** A value that was typed along the keyboard is made up, if the lines before it say that they show an example. */
const TYPED_RUN = /123|abc/i;
const SHOWS_EXAMPLE = /\b(?:examples?|e\.g|vulnerable|bad|wrong)\b/i;

/** `findSecrets` errs towards yes, to keep values from a model. A finding needs more. */
export function credentials(fileText: string): Finding[] {
  const lines = fileText.split('\n');
  const isExample = (secret: string, at: number) =>
    TYPED_RUN.test(secret) && SHOWS_EXAMPLE.test(lines.slice(Math.max(0, at - 4), at + 1).join('\n'));
  const isReal = (secret: string, at: number) =>
    secret.startsWith('-----')
      ? /[A-Za-z0-9+/]{40}/.test(lines.slice(at, at + 5).join('\n'))
      : looksReal(secret) && !isExample(secret, at);
  return lines.flatMap((line, at): Finding | [] => {
    if (!findSecrets(line).some((secret) => isReal(secret, at))) return [];
    return {
      line: at + 1,
      kind: 'credential',
      message: 'This line seems to hold a credential, which is sent to the model with the file.',
      cure: 'Remove it and revoke it. Name an environment variable in its place.',
    };
  });
}

function looksReal(secret: string): boolean {
  if (STAND_IN.test(secret) || DEFAULT_LOGIN.test(secret)) return false;
  if (secret.startsWith('://')) return true;
  // "Password: required" is a sentence.
  const isOnlyAWord = /^pass\w+["']?\s*[:=]\s*[A-Za-z][a-z-]*\W*$/i.test(secret);
  return !isOnlyAWord && !CODE.test(secret);
}

/** The text with stars for all that may be a credential, and each other character where it was. */
export function maskSecrets(text: string): string {
  const longestFirst = [...new Set(findSecrets(text))].sort((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, secret) => rest.replaceAll(secret, secret.replace(/[^\s`]/g, '*')), text);
}
