import type { Transcript } from '../core/transcript.ts';
import { EDIT_TOOLS, READ_TOOLS, SHELL_TOOL } from './policy.ts';

/** The CLI may rewrite a path with other signs than these, such as a leading `@`, a `%20` or a backslash. */
const PLAIN_PATH = /^[\p{L}\p{N}_./()[\] +-]+$/u;

export interface Write {
  /** As the model gave it: absolute, or from the working folder. */
  path: string;
  /** If there was no such file, the CLI may have edited another of that name. */
  isPatch: boolean;
}

/** The files that a call under our policy wrote, in order. Undefined unless its trace tells that for certain. */
export function writesIn({ stop, trace }: Transcript): Write[] | undefined {
  if (stop !== 'done' || !trace) return undefined;
  const writes: Write[] = [];
  for (const { name, args, status } of trace.tools) {
    if (READ_TOOLS.includes(name) || (name === SHELL_TOOL && status === 'error')) continue;
    const path = args.file_path;
    const isClear = status === 'success' && typeof path === 'string' && PLAIN_PATH.test(path);
    if (!isClear || !EDIT_TOOLS.includes(name)) return undefined;
    writes.push({ path, isPatch: name !== 'write_file' });
  }
  return writes;
}
