import { dirname, isAbsolute, relative, resolve } from 'node:path';
import { attempt } from '../core/errors.ts';
import { findGitRoot, isFile, isWithin, realPath } from '../core/paths.ts';
import { KB } from '../core/text.ts';
import { readTextFile } from '../core/text-file.ts';

export const MAX_FILE_BYTES = 256 * KB;
const MAX_DEPTH = 5;

/** Gemini CLI takes any `@word` after white space for an import, unless backticks surround it. */
export function replaceImports(text: string, replace: (path: string) => string): string {
  const code = [...text.matchAll(/(`+)[\s\S]*?\1/g)].map(({ index, 0: span }) => ({ index, end: index + span.length }));
  return text.replace(/(?<![^ \t\r\n])@([./A-Za-z][^ \t\r\n]*)/g, (whole, path: string, at: number) =>
    code.some(({ index, end }) => at >= index && at < end) ? whole : replace(path),
  );
}

export function importsIn(text: string): string[] {
  const paths: string[] = [];
  replaceImports(text, (path) => String(paths.push(path)));
  return paths;
}

/** The file that an import brings in, if the CLI would accept it. */
export function resolveImport(path: string, from: string, loader = from): string | undefined {
  const file = resolve(dirname(from), path);
  const allowed = realPath(findGitRoot(dirname(loader)) ?? dirname(loader));
  return isFile(file) && isWithin(allowed, realPath(file)) ? file : undefined;
}

/** Every file that loading `loader` brings in, however indirectly. */
export function importedBy(loader: string, text = textOf(loader)): string[] {
  const found = new Set<string>();
  let level = [loader];
  for (let depth = 0; depth < MAX_DEPTH; depth++) {
    level = level
      .flatMap((file) =>
        importsIn(file === loader ? text : textOf(file)).flatMap((path) => resolveImport(path, file, loader) ?? []),
      )
      .filter((file) => file !== loader && !found.has(file) && found.add(file));
  }
  return [...found];
}

/** An absolute import would point out of the overlay, and be refused there. */
export function withRelativeImports(text: string, file: string): string {
  return replaceImports(text, (path) =>
    isAbsolute(path) && isFile(path) ? `@./${relative(dirname(file), path)}` : `@${path}`,
  );
}

/** The text as the model gets to read it. */
export function withImportsExpanded(text: string, from: string, loader = from, depth = 0): string {
  return replaceImports(text, (path) => {
    const file = depth < MAX_DEPTH && resolveImport(path, from, loader);
    return file && file !== loader ? withImportsExpanded(textOf(file), file, loader, depth + 1) : `@${path}`;
  });
}

/** Whether a file's name says that it holds rules in words. Code and data can be imported too, and must not be rewritten. */
export function isProse(path: string): boolean {
  return /(?:\.(?:md|markdown|mdc|txt)|\/\.\w+rules)$/i.test(path);
}

/** A file that cannot be read as text adds nothing. */
export function textOf(file: string): string {
  return attempt(() => readTextFile(file, MAX_FILE_BYTES).text) ?? '';
}
