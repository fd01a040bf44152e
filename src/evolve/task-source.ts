import { join, relative } from 'node:path';
import { copierFor } from '../agents/overlay/copier.ts';
import { geminiHome } from '../core/config.ts';
import { InputError, MeasureError } from '../core/errors.ts';
import { rankBy } from '../core/lists.ts';
import { isWithin } from '../core/paths.ts';
import { writeFile } from '../core/stored.ts';
import type { Task } from '../core/task.ts';
import { count, shorten } from '../core/text.ts';
import type { Brief } from '../datasets/brief.ts';
import { readGolden } from '../datasets/golden.ts';
import { writeRows } from '../datasets/rows.ts';
import { requestsFor, rubricCalls, writeRubrics } from '../datasets/rubric.ts';
import { mineSessions, type PastRequest } from '../datasets/sessions.ts';
import { generateTasks, generationCalls } from '../datasets/synthetic.ts';
import { textOf } from '../targets/imports.ts';
import type { Job, Session } from './session.ts';
import { checkUsages, taskRules } from './task-rules.ts';

/** What the source holds before any call: the user's rows, past requests, or nothing yet. */
export interface Material {
  golden?: Task[];
  requests?: PastRequest[];
}

const TOP_UPS = 2;
const LISTED_FILES = 150;

/** Reads the source. It makes no call, so a bad or empty one costs nothing. */
export async function readMaterial(job: Job, texts: string[]): Promise<Material> {
  const { target, options, emit } = job;
  const notice = (text: string) => emit({ type: 'notice', text });
  if (options.evalDataset) {
    const { tasks, notices } = readGolden(options.evalDataset, taskRules(job, texts));
    for (const text of notices) notice(text);
    return { golden: tasks };
  }
  if (options.evalSource !== 'session') return {};
  const { requests, secrets, damaged } = await mineSessions(target, requestsFor(options.datasetSize));
  if (secrets) notice(`Dropped ${count(secrets, 'message')} that looked like holding a secret.`);
  if (damaged) notice(`Skipped ${count(damaged, 'damaged session file')}.`);
  if (requests.length) return { requests };
  throw new InputError(
    `No past request in ${join(geminiHome(), 'tmp')} fits ${target.path}. Use --eval-source synthetic or --eval-dataset.`,
  );
}

export function expectedTasks({ golden, requests }: Material, { options }: Job): number {
  return golden?.length ?? Math.min(options.datasetSize, requests?.length ?? Number.POSITIVE_INFINITY);
}

/** The most calls that turning the material into tasks can take. */
export function sourcingCalls({ golden, requests }: Material, { options: { datasetSize } }: Job): number {
  if (golden) return 0;
  return requests ? rubricCalls(datasetSize) : generationCalls({ count: datasetSize, topUps: TOP_UPS });
}

export async function makeTasks(
  session: Session,
  { golden, requests }: Material,
  brief: () => Promise<Brief>,
): Promise<Task[]> {
  if (golden) return golden;
  const { datasetSize } = session.options;
  session.emit({
    type: 'stage',
    text: requests
      ? `Turning ${count(requests.length, 'past request')} into tasks`
      : `Writing ${count(datasetSize, 'task')}`,
  });
  const tasks = requests
    ? await writeRubrics(await brief(), requests)
    : await generateTasks(await brief(), { count: datasetSize, topUps: TOP_UPS });
  if (!tasks.length) {
    throw new MeasureError(
      'The model wrote no usable task. Try again, set GEMINI_EVOLVE_DATASET_MODEL to another model, or give your own with --eval-dataset.',
    );
  }
  return tasks.slice(0, datasetSize);
}

/** Tasks are written from `texts[0]`. The brief is made at most once, and only if it is needed. */
export function briefing(session: Session, texts: [string, ...string[]]): () => Promise<Brief> {
  const { target, options, journal, ask } = session;
  let brief: Promise<Brief> | undefined;
  const make = async (): Promise<Brief> => {
    const { files, imported } = await journal.remember('surroundings', () => surroundings(session));
    const rules = taskRules(session, texts, [texts[0], imported, ...files].join('\n'));
    const { about, taskGuide, setGuide } = target;
    return {
      ask,
      rules,
      text: texts[0],
      imported,
      about,
      taskGuide,
      setGuide,
      files,
      allowEdits: options.allowEdits,
      checkUsages: checkUsages(session),
    };
  };
  return () => {
    brief ??= make();
    return brief;
  };
}

export function saveTasks({ run }: Session, tasks: Task[]): void {
  writeFile(join(run.folder, 'dataset.jsonl'), writeRows(tasks));
}

async function surroundings({ target, options }: Job): Promise<{ files: string[]; imported: string }> {
  const { root = '', cwd = root } = target.place;
  const copier = copierFor(options);
  const pathsIn = async (folder?: string) =>
    (folder ? await copier.filesIn(folder) : []).flatMap(({ path, linksTo }) => (linksTo ? [] : path));
  const visible = (await pathsIn(root)).filter((path) => isWithin(cwd, path)).map((path) => relative(cwd, path));
  const documents = [...target.companions, ...(await pathsIn(target.folder?.path))].filter(
    (path) => path.endsWith('.md') && path !== target.path,
  );
  return {
    files: rankBy(visible, (path) => -path.split('/').length - Number(path.startsWith('.')))
      .slice(0, LISTED_FILES)
      .sort(),
    imported: shorten(documents.map(textOf).join('\n\n'), 30_000),
  };
}
