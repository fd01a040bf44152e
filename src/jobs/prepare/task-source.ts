import { toolAccess } from '../../agents/agent.ts';
import type { PastRequest } from '../../chats/opening-requests.ts';
import { openingRequests } from '../../chats/opening-requests.ts';
import { hasChats } from '../../chats/read-chats.ts';
import { chatsToRead } from '../../chats/rubric.ts';
import { InputError } from '../../core/errors.ts';
import { isFile, isWithin } from '../../core/paths.ts';
import { findSecrets } from '../../core/secrets.ts';
import type { Task } from '../../core/task.ts';
import { count, shorten } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import { projectsFolder } from '../../gemini/home.ts';
import { journalOf } from '../../runs/journal.ts';
import { viewOfProject } from '../../tasks/excerpts.ts';
import { readGolden } from '../../tasks/golden.ts';
import { mergeDuplicates } from '../../tasks/rows.ts';
import { storedTaskPaths } from '../../tasks/stored.ts';
import type { TaskWriter } from '../../tasks/writer.ts';
import { sourceOfFormat1 } from '../format-1.ts';
import type { Job, RunContext } from '../run.ts';
import { markedIfSeen } from './seen-tasks.ts';
import { taskRequirements } from './task-requirements.ts';

/** What the source holds before any call: the user's rows, past requests, or nothing yet. */
export interface TaskSource {
  golden?: Task[];
  /** The stored files that they come from, unless the user named one. */
  storedIn?: string[];
  requests?: PastRequest[];
}

/** The tasks that are made of past requests, unless `--dataset-size` says otherwise. */
export const MINED_TASKS = 32;

/** Reads the source, or that of the run to resume. It makes no call, so a bad or empty one costs nothing. */
export function readTaskSource(job: Job, texts = [job.target.text], stored = storedTaskFiles(job)): TaskSource {
  const { target, options, emit, resume } = job;
  const resumed = resume && (journalOf(resume.folder).read<TaskSource>('source')[0] ?? sourceOfFormat1(resume.folder));
  if (resumed) return resumed;
  const notice = (text: string) => emit?.({ type: 'notice', text });
  const files = options.evalDataset ? [{ path: options.evalDataset, text: undefined }] : stored;
  if (files.length) {
    const read = files.map(({ path, text }) => readGolden(path, taskRequirements(job, texts), text));
    for (const text of read.flatMap(({ notices }) => notices)) notice(text);
    const golden = markedIfSeen(target, mergeDuplicates(read.flatMap(({ tasks }) => tasks)));
    return { golden, storedIn: options.evalDataset ? undefined : stored.map(({ path }) => path) };
  }
  if (options.evalSource !== 'session') return {};
  const requests = openingRequests(target, chatsToRead(options.datasetSize ?? MINED_TASKS));
  if (requests.length || hasChats(target)) return { requests };
  throw new InputError(
    `No past chat in ${projectsFolder()} fits ${target.path}. Use --eval-source synthetic or --eval-dataset.`,
  );
}

function storedTaskFiles({ target, options }: Job): { path: string; text?: string }[] {
  return options.storedTasks
    ? storedTaskPaths(target)
        .filter(isFile)
        .map((path) => ({ path }))
    : [];
}

export function describeSource({ options }: Job, { golden, storedIn, requests }: TaskSource): string {
  const { evalDataset, datasetSize, models, agentCommand } = options;
  const generated = datasetSize ? count(datasetSize, 'generated task') : 'generated tasks for each rule';
  const mined = requests && 'lessons and tasks from your chats';
  const origin = storedIn
    ? ` stored in ${storedIn.join(' and ')}, and generated ones for the other rules`
    : evalDataset && ` from ${evalDataset}`;
  const own = golden && `${count(golden.length, 'task')}${origin ?? ''}`;
  return `${own ?? mined ?? generated}, answered by ${agentCommand ?? models.trial}`;
}

/** What the task writer is shown. It is stored, since the project may have changed when the run is resumed. */
export async function taskWriterFor(context: RunContext, texts: string[], deadFacts: string[]): Promise<TaskWriter> {
  const { target, options, journal, workspace } = context;
  const view = await journal.remember('project', async () => {
    const copies = [...(await workspace.contents()).values()].flatMap((entry) =>
      'copyOf' in entry ? entry.copyOf : [],
    );
    const skillFiles = copies.filter((path) => target.folder && isWithin(target.folder.path, path));
    const documents = [...target.companions, ...skillFiles].filter((path) => path.endsWith('.md'));
    const imported = documents.map(textOf).filter((text) => !findSecrets(text).length);
    return { ...viewOfProject(target.place, copies, target.text), imported: shorten(imported.join('\n\n'), 30_000) };
  });
  const { text, about, taskGuide } = target;
  return {
    ...view,
    deadFacts,
    requirements: taskRequirements(context, texts),
    text,
    about,
    taskGuide,
    tools: toolAccess(options),
    actionTools: toolAccess(options, true),
  };
}
