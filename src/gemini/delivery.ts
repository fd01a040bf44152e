import { join } from 'node:path';
import { stringify } from '@decimalturn/toml-patch';
import { Literals } from './command-syntax.ts';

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
