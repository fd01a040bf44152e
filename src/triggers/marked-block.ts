import { InputError } from '../core/errors.ts';

const BEGIN = '# BEGIN gemini-evolve';
const END = '# END gemini-evolve';
const BLOCK = `${BEGIN}[^]*?${END}[^\\n]*`;

export function marked(lines: string[]): string {
  return [BEGIN, ...lines, END].join('\n');
}

export function blockIn(text: string): string | undefined {
  return new RegExp(`^${BLOCK}`, 'm').exec(text)?.[0];
}

/** Takes our block out with one line end, so that the bytes are as they were before it went in. */
export function withoutBlock(text: string, where: string): string {
  const rest = text.replace(new RegExp(`^${BLOCK}\\n?|\\n${BLOCK}`, 'g'), '');
  if (rest.split('\n').some((line) => line.startsWith(BEGIN)))
    throw new InputError(`${where} has "${BEGIN}" but no "${END}". Remove that block by hand.`);
  return rest;
}
