import { statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { ancestors, filesBelow, isFile, isWithin, realPath, stampOf } from '../../core/paths.ts';
import { textOf } from '../../core/text-file.ts';
import { contextFiles } from '../../gemini/context-files.ts';
import type { Extension } from '../../gemini/extensions.ts';
import { EXTENSION_MANIFEST, enabledExtensions, INSTALL_RECORD } from '../../gemini/extensions.ts';
import { geminiHome } from '../../gemini/home.ts';
import { importedBy, withRelativeImports } from '../../gemini/imports.ts';
import {
  configFolders,
  isInWorkspace,
  overlayCwd,
  overlayPath,
  repositoryOf,
  workspacePath,
} from '../../gemini/place.ts';
import { settingsFolderOf } from '../../targets/own-place.ts';
import { skillsIn } from '../../targets/skill.ts';
import type { Target } from '../../targets/target.ts';
import type { AgentOptions } from '../agent.ts';
import type { Copier } from './copier.ts';

export type Entry = { copyOf: string; stamp?: string } | { text: string } | { linkTo: string } | { folder: true };

/** What an overlay starts with, by path from its home. */
export type Contents = Map<string, Entry>;

export const HELPER_CWD = 'workspace/helper';

const LOGIN_FILES = ['oauth_creds.json', 'google_accounts.json', 'gemini-credentials.json'];

/** The CLI looks upwards for .env and, up to a .git, for GEMINI.md. Both searches end at the top of a tree. */
const SEARCH_ENDS: [string, Entry][] = [
  ['.env', { text: '' }],
  ['.git', { folder: true }],
];

type Needs = Pick<AgentOptions, 'agentCommand' | 'mcp' | 'allowTools'>;

/** The user's login and an empty folder. */
export function helperContents({ agentCommand }: Needs): Contents {
  const contents: Contents = new Map<string, Entry>([
    ...SEARCH_ENDS,
    ['.gemini/policies', { folder: true }],
    [HELPER_CWD, { folder: true }],
  ]);
  // Copies, since the CLI rewrites a token when it refreshes it. Another command may not be the CLI, and gets none.
  for (const path of LOGIN_FILES.map((name) => join(geminiHome(), name)).filter(isFile))
    contents.set(`.gemini/${basename(path)}`, agentCommand ? { linkTo: path } : { copyOf: path });
  return contents;
}

/** The user's set-up and the target's project, with no link that leads out of the overlay but a login's. */
export async function trialContents(target: Target, copier: Copier, needs: Needs): Promise<Contents> {
  const { place, folder } = target;
  const mcp = needs.mcp && needs.allowTools.length > 0 && !needs.agentCommand;
  const layout = new Layout(target, copier, helperContents(needs));
  if (place.root && !holdsLogin(place.root)) {
    await layout.addFolder(place.root);
    layout.addLoaded(join(place.root, '.geminiignore'));
  }
  const skills = configFolders(place).flatMap(skillsIn).map(dirname);
  for (const skill of skills) await layout.addSkill(skill);
  for (const config of configFolders(place))
    for (const path of filesBelow(join(config, 'commands')).filter(isCommandFile)) layout.addLoaded(path);
  if (folder && !skills.includes(folder.path)) await layout.addSkill(folder.path, folder.stagedAt);
  for (const extension of enabledExtensions(place)) await addExtension(layout, extension, mcp);
  if (mcp) layout.addLoaded(join(geminiHome(), 'mcp-oauth-tokens.json'));
  for (const path of [...target.companions, ...contextFiles(place).flatMap((file) => [file, ...importedBy(file)])])
    layout.addLoaded(path, path, withRelativeImports(textOf(path), path));
  return layout.finish();
}

/** What each of a trial's two trees starts with. */
export function splitContents(contents: Contents): { home: Contents; project: Contents } {
  const parts = { home: new Map<string, Entry>(), project: new Map(SEARCH_ENDS) };
  for (const [path, entry] of contents) parts[isInWorkspace(path) ? 'project' : 'home'].set(path, entry);
  return parts;
}

/** A folder such as ~/.codex is no project, and without git nothing says which of its files are secret. */
function holdsLogin(root: string): boolean {
  return settingsFolderOf(root) === root && !repositoryOf(root);
}

function isCommandFile(path: string): boolean {
  return path.endsWith('.toml') && /^[ \t]*["']?prompt["']?[ \t]*=/m.test(textOf(path));
}

async function addExtension(layout: Layout, { folder, source, manifest, installRecord }: Extension, mcp: boolean) {
  await layout.addFolder(source, folder);
  const loaded = [manifest.contextFileName ?? 'GEMINI.md', ...(mcp ? ['.env'] : [])].flat().map(String);
  for (const name of loaded) layout.addLoaded(join(source, name), join(folder, name));
  // A server needs its packages and build output, so it runs from the real folder, which no tool can reach.
  const servers = JSON.stringify(manifest.mcpServers ?? {}).replace(/\$\{extensionPath\}/g, () =>
    JSON.stringify(source).slice(1, -1),
  );
  layout.add(join(folder, EXTENSION_MANIFEST), {
    text: JSON.stringify({ ...manifest, mcpServers: JSON.parse(servers) }),
  });
  const type = installRecord.type === 'link' ? 'local' : installRecord.type;
  if (type) layout.add(join(folder, INSTALL_RECORD), { text: JSON.stringify({ ...installRecord, type }) });
}

/** Collects the entries of a trial's overlay from real paths. */
class Layout {
  readonly #contents: Contents;
  readonly #target: Target;
  readonly #copier: Copier;
  readonly #realTarget: string;

  constructor(target: Target, copier: Copier, contents: Contents) {
    this.#contents = contents;
    this.#target = target;
    this.#copier = copier;
    this.#realTarget = realPath(target.path);
  }

  add(path: string, entry: Entry): void {
    const at = overlayPath(this.#target.place, path);
    if (at) this.#contents.set(at, entry);
  }

  async addFolder(folder: string, stagedAt = folder, boundary = folder): Promise<void> {
    const moved = (path: string) => (isWithin(folder, path) ? stagedAt + path.slice(folder.length) : path);
    const real = realPath(folder);
    // Worked out once: for each file, it took longer than to look at the file.
    const at = overlayPath(this.#target.place, stagedAt);
    if (!at) return;
    for (const { path, stamp, linksTo } of await this.#copier.filesIn(folder, boundary)) {
      const below = path.slice(folder.length);
      const end = real + below === this.#realTarget ? this.#target.path : linksTo && moved(linksTo);
      this.#contents.set(at + below, end ? this.#link(moved(path), end) : { copyOf: path, stamp });
    }
  }

  /** A project's skill may link to the rest of the project, as it may in a real session. */
  async addSkill(folder: string, stagedAt = folder): Promise<void> {
    const { root } = this.#target.place;
    await this.addFolder(folder, stagedAt, root && isWithin(realPath(root), realPath(folder)) ? root : folder);
    this.addLoaded(join(folder, 'SKILL.md'), join(stagedAt, 'SKILL.md'));
  }

  /** A file that the CLI loads by itself. Any other name of the target leads to the candidate. */
  addLoaded(path: string, stagedAt = path, text?: string): void {
    if (!this.#copier.admits(path)) return;
    const entry = text === undefined ? { copyOf: path, stamp: stampOf(statSync(path)) } : { text };
    this.add(stagedAt, realPath(path) === this.#realTarget ? this.#link(stagedAt, this.#target.path) : entry);
  }

  finish(): Contents {
    const { place, path } = this.#target;
    const contents = this.#contents;
    contents.delete(HELPER_CWD);
    if (place.root) contents.set(join(workspacePath(place), '.git'), { folder: true });
    // A linked folder gives way to the copies that were laid below it.
    const links = [...contents].flatMap(([at, entry]) => ('linkTo' in entry ? at : []));
    const folders = new Set(links.length ? [...contents.keys(), overlayPath(place, path) ?? ''].map(dirname) : []);
    const needed = new Set([...folders].flatMap((folder) => ancestors(folder)));
    for (const at of links) if (needed.has(at)) contents.delete(at);
    contents.set(overlayCwd(place), { folder: true });
    // Each trial puts its own text here.
    contents.delete(overlayPath(place, path) ?? '');
    return contents;
  }

  #link(from: string, to: string): Entry {
    const [start = '', end = ''] = [from, to].map((path) => overlayPath(this.#target.place, path));
    return { linkTo: relative(dirname(start), end) || '.' };
  }
}
