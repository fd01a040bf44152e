import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { ancestors, isWithin, realPath } from '../core/paths.ts';
import { userHome } from '../gemini/home.ts';
import { type Place, repositoryOf } from '../gemini/place.ts';

// We do not know what another agent loads. Its file keeps its own path, and the canary shows whether it is read there.

/** Each of these moves an agent's settings, perhaps out of the home. */
const FOLDER_VARIABLES = ['CODEX_HOME', 'CLAUDE_CONFIG_DIR', 'OPENCODE_CONFIG_DIR', 'COPILOT_HOME'];
/** This one moves a folder that holds the settings of many programs. */
const SHARED_VARIABLES = ['XDG_CONFIG_HOME'];
const AGENT_FOLDER = /^\.(?:gemini|agents?|claude|codex|opencode|cursor|github|windsurf|clinerules|qwen|kiro)$/;
/** Such as AGENTS.md or CLAUDE.local.md, which an agent loads when it starts in their folder. */
const FOLDER_INSTRUCTIONS = /^(?!SKILL\.)[A-Z]+(?:\.\w+)?\.md$/;

/** Where another agent has to run to find a file at its own path. */
export function ownPlace(path: string): Place {
  const folder = dirname(path);
  const repository = repositoryOf(folder);
  const settings = settingsFolderOf(path);
  // A settings folder may be kept in git, and so may a skill in it. Any other repository down there is a project.
  const isProject = !settings || (repository && !isWithin(repository, settings) && !isSkillsOwn(repository));
  const outermost = [...homes(), ...foldersNamedBy([...SHARED_VARIABLES, ...FOLDER_VARIABLES])];
  const home = outermost.find((one) => isWithin(one, folder));
  if (home && (!isProject || homes().includes(folder))) return { home };

  // Outside git, an unknown dot-folder could lie far above the project, and all beside it would be copied.
  const isConfig = (name: string) => (repository ? name.startsWith('.') : AGENT_FOLDER.test(name));
  const config = ancestors(folder, repository).find((above) => above !== repository && isConfig(basename(above)));
  const start = FOLDER_INSTRUCTIONS.test(basename(path)) ? folder : (repository ?? folder);
  const cwd = config ? dirname(config) : start;
  return { root: repository ?? cwd, cwd };
}

/** The folder of one program's settings that holds a path, such as ~/.codex or ~/.config/opencode. */
export function settingsFolderOf(path: string): string | undefined {
  const childOf = (parent: string) => join(parent, relative(parent, path).split('/', 1)[0] ?? '');
  const holdsPath = (folder: string) => isWithin(folder, path);
  const shared = [...foldersNamedBy(SHARED_VARIABLES), join(homedir(), '.config')];
  return [
    ...foldersNamedBy(FOLDER_VARIABLES).filter(holdsPath),
    ...shared.filter(holdsPath).map(childOf),
    ...homes()
      .filter(holdsPath)
      .map(childOf)
      .filter((folder) => basename(folder).startsWith('.')),
  ][0];
}

function homes(): string[] {
  return [resolve(homedir()), realPath(homedir()), userHome()];
}

function foldersNamedBy(variables: string[]): string[] {
  return variables
    .map((name) => process.env[name] ?? '')
    .filter(isAbsolute)
    .map((folder) => resolve(folder));
}

function isSkillsOwn(repository: string): boolean {
  return [repository, dirname(repository)].some((folder) => basename(folder) === 'skills');
}
