import { InputError } from '../core/errors.ts';

export const ARGS = '{{args}}';

/** The CLI runs its own command of such a name, never the user's. */
export const BUILT_IN = new Set(
  `about agents auth bug chat clear commands compress copy directory docs editor extensions help hooks ide init mcp
  memory model permissions plan policies privacy quit restore resume rewind settings setup-github skills stats
  terminal-setup theme tools vim`.split(/\s+/),
);

/** The CLI cuts an included file at 2,000 lines, and each of its lines at 2,000 characters. */
const INCLUDABLE = /(?:[^\n]{0,950}\n){0,1900}[^\n]{0,950}/gu;
const SPECIAL = /[!@]\{|\{\{args\}\}/;
/** The points inside `!{` and `{{args}}`: cut there, neither is seen. */
const INSIDE_SPECIAL = /(?<=!)(?=\{)|(?<=\{)(?=\{args\}\})/;

/** Each `!{…}` or `@{…}` of a prompt, with its braces balanced the way the CLI reads them. */
export function injections(prompt: string, sign: '!' | '@'): string[] {
  const found: string[] = [];
  for (let start = prompt.indexOf(`${sign}{`); start >= 0; ) {
    let end = start + 2;
    for (let depth = 1; depth > 0; end++) {
      if (end >= prompt.length) throw new InputError(`a "${sign}{" is never closed; balance its braces`);
      depth += Number(prompt[end] === '{') - Number(prompt[end] === '}');
    }
    found.push(prompt.slice(start, end));
    start = prompt.indexOf(`${sign}{`, end);
  }
  return found;
}

/**
 * Writes text into a command's prompt so that it reaches the model unchanged.
 * What the CLI would expand goes into files, which the prompt includes with `@{…}`.
 */
export class Literals {
  /** By path from the working folder. */
  readonly files: Record<string, string> = {};

  /** For text that is the whole prompt. */
  whole(text: string): string {
    return SPECIAL.test(text) ? this.#include([text]) : text;
  }

  /** For text inside a prompt that may use `{{args}}`, which makes the CLI expand included files too. */
  part(text: string): string {
    const joinsNeighbour = /^[{}]|[!@{]$/.test(text);
    return SPECIAL.test(text) || joinsNeighbour ? this.#include(text.split(INSIDE_SPECIAL)) : text;
  }

  #include(pieces: string[]): string {
    return pieces
      .flatMap((piece) => piece.match(INCLUDABLE) ?? [])
      .filter(Boolean)
      .map((piece) => {
        const path = `gemini-evolve-input/${Object.keys(this.files).length}.txt`;
        this.files[path] = piece;
        return `@{${path}}`;
      })
      .join('');
  }
}

export function isCommandLine(typed: string): boolean {
  return /^\/[\w:.-]+(?:\s|$)/.test(typed);
}
