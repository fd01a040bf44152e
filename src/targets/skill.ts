import { basename, dirname, join, relative } from 'node:path';
import { InputError, messageOf, orUndefined } from '../core/errors.ts';
import { ancestors, entriesOf, findGitRoot, isFile } from '../core/paths.ts';
import { KB, lineAt, oneLine } from '../core/text.ts';
import { textOf } from '../core/text-file.ts';
import { enabledExtensions } from '../gemini/extensions.ts';
import type { FrontMatter } from '../gemini/front-matter.ts';
import { frontMatterProblems, readFrontMatter } from '../gemini/front-matter.ts';
import { geminiHome } from '../gemini/home.ts';
import type { Place } from '../gemini/place.ts';
import { configFolders, locate, staged } from '../gemini/place.ts';
import { settingsAt } from '../gemini/settings.ts';
import { ownPlace } from './own-place.ts';
import { type TargetForm, type TargetKind, textThenTask } from './target.ts';

const MANIFEST = 'SKILL.md';

export const skill: TargetKind = {
  type: 'skills',
  maxBytes: 15 * KB,
  misreadEncodings: [],
  claims: (path) => /\.md$/i.test(path) && manifestOf(path) !== undefined,
  open,
  openInPlace,
  findIn: skillsIn,
};

/** Staged where Gemini CLI would load it, with any skill of the same name hidden. */
function open(path: string, text: string): TargetForm {
  const { manifest, folder, name } = skillOf(path, text);
  const place = locate(manifest);
  // Of two skills with one name, the later wins.
  const all = configFolders(place).flatMap(skillsIn);
  const isInstalled = all.includes(manifest);
  const namesakes = all.filter((other) => other === manifest || isNamed(other, name));
  const winner = namesakes.at(-1);
  const home = join(geminiHome(), 'skills', name.replace(/[^\w-]/g, '-'));
  const hidden = namesakes.filter((other) => other !== manifest);
  return {
    ...formAt(place, path, text, { stagedAt: isInstalled ? folder : home, hidden }),
    warnings: [
      ...(isInstalled
        ? []
        : [`Gemini CLI does not load a skill from here; it is measured as if installed. Move its folder to ${home}.`]),
      ...(isInstalled && winner !== manifest
        ? [`${winner} has the same name and hides this skill. Rename or remove one.`]
        : []),
      ...(settingsAt(place).skills?.disabled?.includes(name)
        ? [`The skill is disabled. Run "gemini skills enable ${name}".`]
        : []),
    ],
  };
}

function openInPlace(path: string, text: string): TargetForm {
  const { manifest, folder } = skillOf(path, text);
  return formAt(ownPlace(manifest), path, text, { stagedAt: folder, hidden: [] });
}

/** The skill that a file belongs to. */
function skillOf(path: string, text: string): FrontMatter & { manifest: string; folder: string } {
  const manifest = manifestOf(path) ?? path;
  return { ...frontMatter(manifest === path ? text : textOf(manifest), manifest), manifest, folder: dirname(manifest) };
}

function formAt(
  place: Place,
  path: string,
  text: string,
  { stagedAt, hidden }: { stagedAt: string; hidden: string[] },
): TargetForm {
  const { manifest, folder, name, description } = skillOf(path, text);
  const isManifest = manifest === path;
  const referred = namesIn(text).filter((name) => isFile(join(dirname(path), name)) && name !== basename(path));
  const descriptionLine = lineAt(text, text.search(/^description/im));
  return {
    name: isManifest ? name : `${name}-${basename(path, '.md')}`,
    place,
    text,
    skillName: name.replace(/[:\\/<>*?"|]/g, '-'),
    warnings: [],
    companions: [],
    folder: { path: folder, stagedAt },
    about: isManifest
      ? `The text is the SKILL.md of "${name}", a skill of a coding agent. The agent sees only the description at first and decides from it whether to activate the skill; it reads the body after that.`
      : `The text is ${relative(folder, path)}, a file of the coding agent's skill "${name}" (${oneLine(description, 600)}). The agent may read it after activating the skill.`,
    rewriteGuide: `${isManifest ? 'The description and the body may change; leave every other key as it is. Put the description on one line in double quotes, in at most 1,000 characters and with no < or >. ' : ''}Keep every mention of the skill's other files.`,
    taskGuide: `"task_input" is a request as a user would type it, never an order to use the skill. Give every row "should_activate": true if the skill is meant for the request, and false if not. A task for a rule of the skill's body must be one that its description plainly covers, so that the body is read${isManifest ? '' : ', and that needs this file'}.`,
    description: isManifest ? { first: descriptionLine, last: descriptionLine } : undefined,
    render: (candidate) => candidate,
    extract: (fileText) => fileText,
    stage(candidate, task) {
      const absent = [...hidden, path].map((file): [string, null] => [file, null]);
      const files = staged(place, [...absent, [join(stagedAt, relative(folder, path)), candidate]]);
      return { files, prompt: task.input };
    },
    inline: textThenTask,
    structureProblems: (candidate) => [
      ...(isManifest ? frontMatterProblems(text, candidate) : []),
      ...referred.filter((file) => !candidate.includes(file)).map((file) => `${file} is no longer referred to`),
    ],
    taskIn: ({ request, skills }) => (skills.includes(name) ? request : undefined),
  };
}

/** Whatever in a text could be a relative path. */
function namesIn(text: string): string[] {
  const paths = text.match(/[\p{L}\p{N}_][\p{L}\p{N}_./-]{0,200}[\p{L}\p{N}]/gu) ?? [];
  return [...new Set(paths.flatMap((path) => path.split('/').map((_, at, parts) => parts.slice(at).join('/'))))];
}

export function skillsIn(configFolder: string): string[] {
  const folder = join(configFolder, 'skills');
  return ['', ...entriesOf(folder).map(({ name }) => name)].map((name) => join(folder, name, MANIFEST)).filter(isFile);
}

function manifestOf(path: string): string | undefined {
  if (basename(path) === 'GEMINI.md') return undefined;
  return ancestors(dirname(path), findGitRoot(dirname(path)))
    .slice(0, 4)
    .map((folder) => join(folder, MANIFEST))
    .find(isFile);
}

function isNamed(manifest: string, name: string): boolean {
  const text = textOf(manifest);
  return text.includes(name) && orUndefined(() => frontMatter(text, manifest).name) === name;
}

function frontMatter(text: string, path: string): FrontMatter {
  try {
    return readFrontMatter(text);
  } catch (error) {
    throw new InputError(`${path} has no valid front matter: ${oneLine(messageOf(error))}. Mend it first.`);
  }
}

/** The names of the skills that the CLI finds at a place. */
export function skillNames(place: Place): string[] {
  const folders = [...configFolders(place), ...enabledExtensions(place).map(({ source }) => source)];
  return folders
    .flatMap(skillsIn)
    .flatMap((manifest) => orUndefined(() => readFrontMatter(textOf(manifest)).name) ?? []);
}
