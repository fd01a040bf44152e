import { dirname, isAbsolute, relative, resolve } from 'node:path';
import { InputError } from '../core/errors.ts';
import { memoized } from '../core/lists.ts';
import { findGitRoot, isFile, isWithin, realPath } from '../core/paths.ts';
import { grouped, KB } from '../core/text.ts';
import { textOf } from '../core/text-file.ts';

const MAX_DEPTH = 5;
const MAX_EXPANDED = 1024 * KB;
/** The CLI puts two comments round each import. */
const IMPORT_MARKER_SIZE = 60;

/** Gemini CLI takes any `@word` after white space for an import, unless backticks surround it. */
export function replaceImports(text: string, replace: (path: string) => string): string {
  if (!text.includes('@')) return text;
  const code = codeRegions(text);
  let next = 0;
  return text.replace(/(?<![^ \t\r\n])@([./A-Za-z][^ \t\r\n]*)/g, (whole, path: string, at: number) => {
    while ((code[next]?.end ?? Number.POSITIVE_INFINITY) <= at) next++;
    return (code[next]?.start ?? Number.POSITIVE_INFINITY) <= at ? whole : replace(path);
  });
}

/** The CLI's own pattern, but for runs of over 20 backticks, on which that takes minutes. */
function codeRegions(text: string): { start: number; end: number }[] {
  return [...text.matchAll(/(`{1,20})[\s\S]*?\1/g)].map(({ index, 0: span }) => ({
    start: index,
    end: index + span.length,
  }));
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

/** The text with each imported file in the place of its first import. */
export function withImportsExpanded(text: string, loader: string): string {
  const seen = new Set([loader]);
  const expand = (part: string, from: string, depth: number): string =>
    replaceImports(part, (path) => {
      const file = depth < MAX_DEPTH && resolveImport(path, from, loader);
      return file && !seen.has(file) && seen.add(file) ? expand(textOf(file), file, depth + 1) : `@${path}`;
    });
  return expand(text, loader, 0);
}

/** The CLI repeats a file for every path of imports that leads to it, so files that import each other multiply. */
export function refuseRunawayImports(loader: string, text: string): void {
  const read = memoized((file: string) => {
    const content = file === loader ? text : textOf(file);
    const imports = importsIn(content).flatMap((path) => resolveImport(path, file, loader) ?? []);
    return { size: content.length + IMPORT_MARKER_SIZE * imports.length, imports };
  });
  let total = 0;
  const visit = (file: string, above: string[]) => {
    const { size, imports } = read(file);
    total += size;
    if (total > MAX_EXPANDED) {
      throw new InputError(
        `With its imports, ${loader} comes to over ${grouped(MAX_EXPANDED / KB)} KB in every request. Gemini CLI repeats a file each time it is imported: let each be imported once, and put the other mentions in backticks.`,
      );
    }
    if (above.length < MAX_DEPTH) for (const next of imports) if (!above.includes(next)) visit(next, [...above, next]);
  };
  visit(loader, []);
}

/** Whether a file's name says that it holds rules in words. Code and data can be imported too, and must not be rewritten. */
export function isProse(path: string): boolean {
  return /(?:\.(?:md|markdown|mdc|txt)|\/\.\w+rules)$/i.test(path);
}
