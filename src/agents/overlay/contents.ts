import { lstatSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { geminiHome, userHome } from '../../core/config.ts';
import { entriesOf, filesBelow, isFile, isFolder, isWithin, realPath } from '../../core/paths.ts';
import { contextFiles } from '../../targets/context-files.ts';
import { importedBy, textOf, withRelativeImports } from '../../targets/imports.ts';
import { configFolders, overlayCwd, overlayPath, workspacePath } from '../../targets/place.ts';
import type { Target } from '../../targets/target.ts';
import { configuresCli, projectFiles } from './project-files.ts';

export type Entry = { copyOf: string } | { text: string } | { linkTo: string } | { folder: true };

/** What an overlay starts with, by path from its home. */
export type Contents = Map<string, Entry>;

export const HELPER_CWD = 'workspace/helper';

const LOGIN_FILES = [
  'oauth_creds.json',
  'google_accounts.json',
  'gemini-credentials.json',
  'mcp-oauth-tokens.json',
  '.env',
];

/** A larger file is data or build output, which no task needs. */
const MAX_COPIED_BYTES = 20 * 1024 * 1024;

/** The user's login and an empty folder. Copies, since the CLI rewrites a token when it refreshes it. */
export function helperContents(): Contents {
  // The CLI looks upwards for .env and, up to a .git, for GEMINI.md. Both searches end here.
  const contents: Contents = new Map<string, Entry>([
    ['.env', { text: '' }],
    ['.git', { folder: true }],
    ['.gemini/policies', { folder: true }],
    [HELPER_CWD, { folder: true }],
  ]);
  for (const path of [join(userHome(), '.env'), ...LOGIN_FILES.map((name) => join(geminiHome(), name))].filter(
    isFile,
  )) {
    contents.set(overlayPath({}, path) ?? '', { copyOf: path });
  }
  return contents;
}

/** The user's set-up and the target's project, with no link that leads out of the overlay. */
export async function trialContents(target: Target, { hide, mcp }: { hide?: string; mcp: boolean }): Promise<Contents> {
  const { place } = target;
  const contents = helperContents();
  contents.delete(HELPER_CWD);
  contents.set(overlayCwd(place), { folder: true });
  if (place.root) contents.set(join(workspacePath(place), '.git'), { folder: true });

  const targetAt = overlayPath(place, target.path) ?? '';
  const realTarget = realPath(target.path);
  const add = (path: string, entry: Entry) => {
    const at = overlayPath(place, path);
    if (at) contents.set(at, entry);
  };
  const linkFrom = (path: string, to: string): Entry => ({
    linkTo: relative(dirname(overlayPath(place, path) ?? ''), to) || '.',
  });
  // Any other name of the target leads to the candidate, so the text on disk is nowhere to be read.
  const aliasOfTarget = (path: string) => path !== target.path && realPath(path) === realTarget;

  const { root } = place;
  const realRoot = realPath(root ?? '');
  const hidden = hide && realPath(hide);
  for (const name of await projectFiles(root)) {
    const path = join(root ?? '', name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) {
      const inside = relative(realRoot, realPath(path));
      const staysInside = isWithin(realRoot, realPath(path)) && realPath(path) !== path && !configuresCli(inside);
      // Files loaded through a linked folder are added below, as copies in a real one.
      const isLoaded = /(?:^|\/)\.(?:gemini|agents)(?:\/|$)/.test(name) || isWithin(path, target.path);
      if (staysInside && !isLoaded) add(path, linkFrom(path, join(workspacePath(place), inside)));
    } else if (stats?.isFile() && stats.size <= MAX_COPIED_BYTES && join(realRoot, name) !== hidden) {
      add(
        path,
        join(realRoot, name) === realTarget && path !== target.path ? linkFrom(path, targetAt) : { copyOf: path },
      );
    }
  }

  const extensions = join(geminiHome(), 'extensions');
  const loadedFolders = [
    extensions,
    ...configFolders(place).flatMap((folder) => [join(folder, 'commands'), join(folder, 'skills')]),
  ];
  for (const path of [...loadedFolders.flatMap((folder) => filesBelow(folder)), ...target.companions]) {
    if (hidden && realPath(path) === hidden) continue;
    add(path, aliasOfTarget(path) ? linkFrom(path, targetAt) : { copyOf: path });
  }
  for (const path of contextFiles(place).flatMap((file) => [file, ...importedBy(file)])) {
    const text = withRelativeImports(textOf(path), path);
    add(path, aliasOfTarget(path) ? linkFrom(path, targetAt) : { text });
  }
  // An extension's server needs its packages. No tool of the model's can reach them there.
  for (const { name } of mcp ? entriesOf(extensions) : []) {
    const packages = join(extensions, name, 'node_modules');
    if (isFolder(packages)) add(packages, { linkTo: packages });
  }
  contents.delete(targetAt);
  return contents;
}
