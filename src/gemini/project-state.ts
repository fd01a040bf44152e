import { basename, join, resolve } from 'node:path';
import { InputError } from '../core/errors.ts';
import { entriesOf, isFile, isWithin, realPath } from '../core/paths.ts';
import { sha256 } from '../core/text.ts';
import { textOf } from '../core/text-file.ts';
import { projectsFolder, userHome } from './home.ts';
import type { Place } from './place.ts';
import { overlayCwd } from './place.ts';

/** What the CLI keeps for one folder that it was started in: its chats and its private memory. */
export interface ProjectState {
  folder: string;
  /** Unknown for a folder of an older CLI, which is named after a hash of it. */
  project?: string;
}

function projectStates(): ProjectState[] {
  const tmp = projectsFolder();
  return entriesOf(tmp).map(({ name }) => {
    const project = textOf(join(tmp, name, '.project_root')).trim();
    return { folder: join(tmp, name), project: project ? realPath(project) : undefined };
  });
}

/** The project's private memory, by its paths in an overlay. The CLI names that folder after its working folder. */
export function privateMemory(place: Place): Record<string, string> {
  const state = projectStates().find(({ project }) => place.cwd && project === realPath(place.cwd));
  if (!state) return {};
  const memory = join(state.folder, 'memory');
  const slug =
    basename(overlayCwd(place))
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .replace(/^-|-$/g, '') || 'project';
  const notes = entriesOf(memory).filter((entry) => entry.isFile() && entry.name.endsWith('.md'));
  return Object.fromEntries(
    notes.map(({ name }) => [`.gemini/tmp/${slug}/memory/${name}`, textOf(join(memory, name))]),
  );
}

/** The text that `GEMINI_SYSTEM_MD` puts in place of the CLI's own system prompt, if it is set. */
export function systemPrompt(
  { GEMINI_SYSTEM_MD: setting = '' }: NodeJS.ProcessEnv,
  { cwd }: Place,
): string | undefined {
  if (/^(?:0|false|)$/i.test(setting.trim())) return undefined;
  const named = /^(?:1|true)$/i.test(setting.trim())
    ? '.gemini/system.md'
    : setting.trim().replace(/^~(?=\/)/, userHome);
  const file = [cwd ?? userHome(), userHome()].map((folder) => resolve(folder, named)).find(isFile);
  if (!file)
    throw new InputError(`GEMINI_SYSTEM_MD names ${named}, which does not exist. Create it, or unset the variable.`);
  return textOf(file);
}

export interface ChatFile {
  path: string;
  /** The folder that the chat was held in, if that is known. */
  project?: string;
}

/** The chats of a project, or of all, newest first: a file's name starts with its time. Subagents write further down. */
export function chatFiles(root: string | undefined): ChatFile[] {
  const belongs = ({ folder, project }: ProjectState) =>
    !root || basename(folder) === sha256(root) || (project !== undefined && isWithin(realPath(root), project));
  return projectStates()
    .filter(belongs)
    .flatMap(({ folder, project }) =>
      entriesOf(join(folder, 'chats')).map(({ name }) => ({ name, project, path: join(folder, 'chats', name) })),
    )
    .filter(({ name }) => /^session-.*\.jsonl?$/.test(name))
    .sort((a, b) => (a.name < b.name ? 1 : -1));
}
