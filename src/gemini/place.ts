import { homedir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { ancestors, findGitRoot, isWithin, realPath } from '../core/paths.ts';
import { geminiHome, userHome } from './home.ts';

export const CONFIG_FOLDERS = ['.gemini', '.agents'];

/** The folder of an overlay that holds the project. */
export const WORKSPACE = 'workspace';

/** Where the agent has to run to load a file. `root` and `cwd` are unset for a file of the user's own home. */
export interface Place {
  root?: string;
  cwd?: string;
  /** For another agent's global file: the home, or the settings folder outside it, that needs a stand-in. */
  home?: string;
}

export function userConfigFolders(): string[] {
  return [geminiHome(), join(userHome(), '.agents')];
}

/** The user's, then the project's: the order in which the CLI reads them. */
export function configFolders({ cwd }: Place): string[] {
  return [...userConfigFolders(), ...CONFIG_FOLDERS.flatMap((name) => (cwd ? join(cwd, name) : []))];
}

export function locate(path: string): Place {
  if (userConfigFolders().some((folder) => isWithin(folder, path))) return {};
  const folder = dirname(path);
  const top = repositoryOf(folder);
  const config = ancestors(folder, top).find((above) => CONFIG_FOLDERS.includes(basename(above)) && above !== top);
  const cwd = config ? dirname(config) : folder;
  return { root: top ?? cwd, cwd };
}

/** A home kept in git does not make one project of all that lies in it. */
export function repositoryOf(folder: string): string | undefined {
  const gitRoot = findGitRoot(folder);
  return gitRoot && !holdsHome(gitRoot) ? gitRoot : undefined;
}

export function holdsHome(folder: string): boolean {
  return [homedir(), userHome()].some((home) => isWithin(realPath(folder), realPath(home)));
}

/** The overlay mirrors the user's home, and has the project here. */
export function workspacePath({ root }: Place): string {
  return join(WORKSPACE, basename(root ?? '') || 'empty');
}

export function isInWorkspace(at: string): boolean {
  return at.startsWith(`${WORKSPACE}/`);
}

export function overlayCwd(place: Place): string {
  return join(workspacePath(place), place.root && place.cwd ? relative(place.root, place.cwd) : '');
}

/** Where a real file stands in the overlay; undefined if it has no place there. */
export function overlayPath(place: Place, path: string): string | undefined {
  if (isWithin(geminiHome(), path)) return join('.gemini', relative(geminiHome(), path));
  if (place.root && isWithin(place.root, path)) return join(workspacePath(place), relative(place.root, path));
  const home = [place.home, userHome()].find((folder) => folder && isWithin(folder, path));
  return home && relative(home, path);
}

/** Overlay files for `Staging`, from real paths. */
export function staged(place: Place, files: [path: string, content: string | null][]): Record<string, string | null> {
  return Object.fromEntries(
    files.flatMap(([path, content]) => {
      const at = overlayPath(place, path);
      return at ? [[at, content]] : [];
    }),
  );
}

/** The project that the user stands in: the repository, or else the folder. Undefined in the home itself or above it. */
export function currentProject(): string | undefined {
  return holdsHome(process.cwd()) ? undefined : locate(join(process.cwd(), 'GEMINI.md')).root;
}
