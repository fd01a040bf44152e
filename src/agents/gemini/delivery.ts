import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from '@decimalturn/toml-patch';
import { filesBelow } from '../../core/paths.ts';
import { Literals } from '../../targets/command-syntax.ts';
import { parseSession } from '../session-file.ts';

export interface Delivery {
  input: string;
  isCommand: boolean;
  files: Record<string, string>;
}

const CARRIER = 'gemini-evolve-prompt';

/**
 * The CLI runs input that starts with `/`, and swaps an `@word` for a file with a like name.
 * It does neither to the prompt of a custom command, so such text travels as one.
 */
export function deliverExactly(prompt: string, cwd: string): Delivery {
  if (!/^\s*\/|@/.test(prompt)) return { input: prompt, isCommand: false, files: {} };
  const literals = new Literals();
  const files: Record<string, string> = {
    [`.gemini/commands/${CARRIER}.toml`]: stringify({ prompt: literals.whole(prompt.toWellFormed()) }),
  };
  for (const [path, content] of Object.entries(literals.files)) files[join(cwd, path)] = content;
  return { input: `/${CARRIER}`, isCommand: true, files };
}

/** A command that does not load is sent as plain text, with exit 0. Only the session's record shows it. */
export function wasSentAsText(home: string, input: string): boolean {
  const name = input.split(/\s/, 1)[0];
  return filesBelow(join(home, '.gemini', 'tmp'))
    .filter((path) => /\/chats\/session-[^/]*\.jsonl?$/.test(path))
    .some((path) => {
      const sent = parseSession(readFileSync(path, 'utf8'))?.turns[0]?.sent ?? '';
      return (
        sent.trim() === input ||
        (input.includes('@') && sent.startsWith(`${name} `) && sent.includes('--- Content from'))
      );
    });
}
