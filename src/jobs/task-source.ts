import { join, relative } from 'node:path';
import { toolAccess } from '../agents/agent.ts';
import { InputError, MeasureError } from '../core/errors.ts';
import { rankBy } from '../core/lists.ts';
import { isWithin } from '../core/paths.ts';
import { writeFile } from '../core/stored.ts';
import type { Task } from '../core/task.ts';
import { count, shorten } from '../core/text.ts';
import { textOf } from '../core/text-file.ts';
import { projectsFolder } from '../gemini/home.ts';
import { journalOf } from '../runs/journal.ts';
import { readGolden } from '../tasks/golden.ts';
import { writeRows } from '../tasks/rows.ts';
import { chatsToRead, rubricCalls, writeRubrics } from '../tasks/rubric.ts';
import { mineSessions, type PastRequest } from '../tasks/sessions.ts';
import { generateTasks, generationCalls } from '../tasks/synthetic.ts';
import type { TaskWriter } from '../tasks/writer.ts';
import { sourceOfFormat1 } from './format-1.ts';
import type { Job, RunContext } from './run.ts';
import { checkUsages, taskRequirements } from './task-requirements.ts';

/** What the source holds before any call: the user's rows, past requests, or nothing yet. */
export interface TaskSource {
  golden?: Task[];
  requests?: PastRequest[];
}

const TOP_UPS = 2;
const LISTED_FILES = 150;

/** Reads the source. It makes no call, so a bad or empty one costs nothing. */
export function readTaskSource(job: Job, texts: string[]): TaskSource {
  const { target, options, emit, resume } = job;
  const stored = resume && (journalOf(resume.folder).read<TaskSource>('source')[0] ?? sourceOfFormat1(resume.folder));
  if (stored) return stored;
  const notice = (text: string) => emit?.({ type: 'notice', text });
  if (options.evalDataset) {
    const { tasks, notices } = readGolden(options.evalDataset, taskRequirements(job, texts));
    for (const text of notices) notice(text);
    return { golden: tasks };
  }
  if (options.evalSource !== 'session') return {};
  const { requests, secrets, damaged } = mineSessions(target, chatsToRead(options.datasetSize));
  if (secrets) notice(`Dropped ${count(secrets, 'message')} that looked like holding a secret.`);
  if (damaged) notice(`Skipped ${count(damaged, 'damaged session file')}.`);
  if (requests.length) return { requests };
  throw new InputError(
    `No past request in ${projectsFolder()} fits ${target.path}. Use --eval-source synthetic or --eval-dataset.`,
  );
}

export function expectedTasks({ golden, requests }: TaskSource, { options }: Job): number {
  return golden?.length ?? Math.min(options.datasetSize, requests?.length ?? Number.POSITIVE_INFINITY);
}

/** The most calls that turning the source into tasks can take. */
export function sourcingCalls({ golden, requests }: TaskSource, { options: { datasetSize } }: Job): number {
  if (golden) return 0;
  return requests ? rubricCalls(datasetSize) : generationCalls({ count: datasetSize, topUps: TOP_UPS });
}

export async function makeTasks(
  context: RunContext,
  { golden, requests }: TaskSource,
  writer: () => Promise<TaskWriter>,
): Promise<Task[]> {
  if (golden) return golden;
  const { datasetSize } = context.options;
  context.emit({
    type: 'stage',
    text: requests
      ? `Turning ${count(requests.length, 'past request')} into tasks`
      : `Writing ${count(datasetSize, 'task')}`,
  });
  const tasks = requests
    ? await writeRubrics(await writer(), requests)
    : await generateTasks(await writer(), { count: datasetSize, topUps: TOP_UPS });
  if (!tasks.length) {
    throw new MeasureError(
      'The model wrote no usable task. Try again, set GEMINI_EVOLVE_DATASET_MODEL to another model, or give your own with --eval-dataset.',
    );
  }
  return tasks.slice(0, datasetSize);
}

/** Tasks are written from `texts[0]`. The writer is made at most once, and only if it is needed. */
export function taskWriterFor(context: RunContext, texts: [string, ...string[]]): () => Promise<TaskWriter> {
  const { target, options, journal } = context;
  let writer: Promise<TaskWriter> | undefined;
  const make = async (): Promise<TaskWriter> => {
    const { files, imported } = await journal.remember('surroundings', () => surroundings(context));
    const rules = taskRequirements(context, texts, [texts[0], imported, ...files].join('\n'));
    const { about, taskGuide, setGuide } = target;
    return {
      ask: context.askWithin(context.budget),
      rules,
      text: texts[0],
      imported,
      about,
      taskGuide,
      setGuide,
      files,
      tools: toolAccess(options),
      checkUsages: checkUsages(context),
    };
  };
  return () => {
    writer ??= make();
    return writer;
  };
}

export function saveTasks({ run }: RunContext, tasks: Task[]): void {
  writeFile(join(run.folder, 'dataset.jsonl'), writeRows(tasks));
}

async function surroundings({ target, workspace }: RunContext): Promise<{ files: string[]; imported: string }> {
  const copies = [...(await workspace.contents()).values()].flatMap((entry) => ('copyOf' in entry ? entry.copyOf : []));
  const below = (folder: string | undefined) => copies.filter((path) => folder && isWithin(folder, path));
  const visible = below(target.place.cwd).map((path) => relative(target.place.cwd ?? '', path));
  const documents = [...target.companions, ...below(target.folder?.path)].filter((path) => path.endsWith('.md'));
  return {
    files: rankBy(visible, (path) => -path.split('/').length - Number(path.startsWith('.')))
      .slice(0, LISTED_FILES)
      .sort(),
    imported: shorten(documents.map(textOf).join('\n\n'), 30_000),
  };
}
