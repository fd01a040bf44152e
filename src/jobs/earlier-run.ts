import { readFileSync } from 'node:fs';
import type { Attempt } from '../calls/usage.ts';
import { isFile, isFolder } from '../core/paths.ts';
import type { Task } from '../core/task.ts';
import { DAY_MS, fingerprint, sha256 } from '../core/text.ts';
import type { Transcript } from '../core/transcript.ts';
import { installedVersion } from '../gemini/program.ts';
import { type Journal, journalOf } from '../runs/journal.ts';
import type { Run } from '../runs/store.ts';
import { hasFolder, listRuns } from '../runs/store.ts';
import type { Target } from '../targets/target.ts';
import { storedTaskPaths } from '../tasks/stored.ts';
import type { Options } from './options.ts';
import { tasksOfRun } from './run-tasks.ts';

/** After this long, the model behind a name may have changed. */
const FRESH_FOR_MS = 7 * DAY_MS;

/** What `evolve` takes over from an `eval` or a dry run just before it, instead of paying again. */
export interface EarlierRun {
  /** Its generated tasks. */
  tasks: Task[];
  /** The answer that it got to the call with this key. */
  answer(key: string): Transcript | undefined;
}

/** The run before this one, if it measured the same file and searched nothing. Trials match only if nothing else changed. */
export async function earlierRunOf(run: Run, journal: Journal): Promise<EarlierRun> {
  const folder = await journal.remember('earlier run', () => {
    const last = listRuns(run.target).find(
      (one) => one.folder !== run.folder && !(one.job === 'evolve' && one.end?.outcome === 'no new lesson'),
    );
    const searchedNothing = last?.job === 'eval' ? last.end : last?.end?.outcome === 'dry run';
    const isSame = last?.baselineHash === run.baselineHash && last.startedAt > Date.now() - FRESH_FOR_MS;
    return run.job === 'evolve' && last && searchedNothing && isSame && hasFolder(last) && last.inputs === run.inputs
      ? last.folder
      : '';
  });
  const earlier = folder && isFolder(folder) ? journalOf(folder) : undefined;
  return {
    tasks: earlier ? tasksOfRun(folder).filter(({ source }) => source === 'synthetic') : [],
    answer: (key) => earlier?.read<Attempt>(key).find((attempt) => 'transcript' in attempt)?.transcript,
  };
}

/** Changes with the file, its imports, its tasks, what is asked of it, and the model or the CLI that picks it. */
export function inputsOf(target: Target, options: Options): string {
  const { evalDataset, storedTasks, models, agentCommand, approvalMode, allowEdits, wishes, datasetSize } = options;
  const taskFiles = evalDataset ? [evalDataset] : storedTasks ? storedTaskPaths(target) : [];
  const contents = [...target.companions, ...taskFiles].filter(isFile).map((path) => sha256(readFileSync(path)));
  const agent = agentCommand ?? [models.trial, installedVersion()];
  return fingerprint([target.file.text, contents, agent, approvalMode, allowEdits, wishes, datasetSize]);
}
