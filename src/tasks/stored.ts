import { join, relative } from 'node:path';
import { isFile, isWithin } from '../core/paths.ts';
import { writeFile } from '../core/stored.ts';
import type { Task } from '../core/task.ts';
import { encodeLike, readTextFile } from '../core/text-file.ts';
import { geminiHome, userHome } from '../gemini/home.ts';
import type { Target } from '../targets/target.ts';
import { MAX_TASK_FILE_BYTES, readGolden } from './golden.ts';
import { writeRows } from './rows.ts';

const EXTENSIONS = ['jsonl', 'json', 'yaml', 'yml', 'csv', 'tsv'];

/** Where a target's tasks may be stored, whether or not they are. `--save-tasks` writes to the first. */
export function storedTaskPaths({ path, place, folder }: Target): string[] {
  const top = place.root ?? userHome();
  const name = relative(isWithin(geminiHome(), path) ? geminiHome() : top, path).replace(/^\.gemini\//, '');
  const stem = join(place.root ? join(place.root, '.gemini') : geminiHome(), 'evolve', name);
  return [
    ...EXTENSIONS.map((extension) => `${stem}.${extension}`),
    ...(folder ? [join(folder.path, 'evals', 'evals.json')] : []),
  ];
}

/** Adds the tasks that the file lacks. Returns how many. */
export function addStoredTasks(target: Target, tasks: Task[]): number {
  const paths = storedTaskPaths(target);
  const known = new Set(
    paths.filter(isFile).flatMap((path) => readGolden(path, { problem: () => undefined }).tasks.map(({ key }) => key)),
  );
  const fresh = tasks.filter(({ key }) => !known.has(key));
  const [path = ''] = paths;
  const old = isFile(path) ? readTextFile(path, MAX_TASK_FILE_BYTES) : { text: '', bytes: Buffer.alloc(0) };
  if (fresh.length)
    writeFile(path, encodeLike(old.bytes, `${old.text.replace(/(?<=[^\n])$/, '\n')}${writeRows(fresh)}`), 'keep');
  return fresh.length;
}
