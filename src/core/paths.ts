import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { orUndefined } from './errors.ts';

/** The first line of the `.gitignore` that marks one of our output folders. */
export const OUTPUT_MARK = '# gemini-evolve results';

/** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The path with links resolved, as far as it exists. */
export function realPath(path: string): string {
  return (
    orUndefined(() => realpathSync.native(path)) ??
    (path === dirname(path) ? path : join(realPath(dirname(path)), basename(path)))
  );
}

export function isFile(path: string): boolean {
  return orUndefined(() => statSync(path, { throwIfNoEntry: false })?.isFile()) ?? false;
}

export function isFolder(path: string): boolean {
  return orUndefined(() => statSync(path, { throwIfNoEntry: false })?.isDirectory()) ?? false;
}

/** A missing or unreadable folder has no entries. */
export function entriesOf(folder: string): Dirent[] {
  return orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** `folder`, its parent, and so on up to `top` or the root. */
export function ancestors(folder: string, top?: string): string[] {
  return folder === top || folder === dirname(folder) ? [folder] : [folder, ...ancestors(dirname(folder), top)];
}

export function findGitRoot(folder: string): string | undefined {
  return ancestors(folder).find((candidate) => existsSync(join(candidate, '.git')));
}

/** Every file below a folder, through links but never round a loop, without `node_modules` and `.git`. */
export function filesBelow(folder: string, above: readonly string[] = []): string[] {
  const real = realPath(folder);
  if (above.includes(real)) return [];
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name === 'node_modules' || entry.name === '.git') return [];
    if (entry.isFile() || (entry.isSymbolicLink() && isFile(path))) return [path];
    return filesBelow(path, [...above, real]);
  });
}

/** Changes when the file does. */
export function stampOf(stats: { size: number; mtimeMs: number } | undefined): string {
  return `${stats?.size} ${stats?.mtimeMs}`;
}
