import { dirname, relative, resolve } from 'node:path';
import { orUndefined } from '../../core/errors.ts';
import { uniqueBy } from '../../core/lists.ts';
import { isFile, isFolder } from '../../core/paths.ts';
import { textOf } from '../../core/text-file.ts';
import { contextFiles } from '../../gemini/context-files.ts';
import { importedBy, importsIn, replaceImports, resolveImport } from '../../gemini/imports.ts';
import type { Finding } from '../finding.ts';
import type { Project } from '../project/project.ts';
import type { Subject } from '../subject.ts';
import { hasFileExtension } from '../text/paths.ts';
import { newNames } from './dead-paths.ts';

const FAILS = 'so the model reads "Import failed" in its place';

interface Import {
  name: string;
  line: number;
}

/** Every `@word` that Gemini CLI takes for an import and cannot bring in as it was meant. */
export async function importFindings(subject: Subject, text: string, project?: Project): Promise<Finding[]> {
  const imports = uniqueBy(importsWithLines(text), ({ line, name }) => `${line} ${name}`);
  if (!imports.length) return [];
  const { path, otherAgent } = subject;
  const loader = loaderOf(subject);
  const order = [loader, ...importedBy(loader)];
  const findings = imports.map(async (one) => {
    const file = resolveImport(one.name, path, loader);
    if (!file) return failure(one, subject, project);
    if (otherAgent) return [];
    if (!order.includes(file)) return tooDeep(one);
    // Of the imports that form a circle, the one to remove is the one that leads back.
    const leadsBack = file === path || (order.indexOf(file) < order.indexOf(path) && leadsTo(file, path, loader));
    return leadsBack ? circular(one) : [];
  });
  return (await Promise.all(findings)).flat();
}

/** Goes by the CLI's own scan, which gives no offsets: each import is replaced by a mark that no text holds. */
export function importsWithLines(text: string): Import[] {
  const names: string[] = [];
  const marked = replaceImports(text, (name) => (names.push(name) ? '\0' : ''));
  const lines = marked.split('\n').flatMap((line, at) =>
    line
      .split('\0')
      .slice(1)
      .map(() => at + 1),
  );
  return names.map((name, at) => ({ name, line: lines[at] ?? 1 }));
}

/** The file whose loading brings this one in. It decides which folder imports must stay in. */
function loaderOf({ path, place }: Subject): string {
  const loaders = orUndefined(() => contextFiles(place)) ?? [];
  return (loaders.includes(path) ? undefined : loaders.find((file) => importedBy(file).includes(path))) ?? path;
}

function leadsTo(start: string, goal: string, loader: string): boolean {
  const reached = new Set([start]);
  for (const file of reached)
    for (const name of importsIn(textOf(file))) reached.add(resolveImport(name, file, loader) ?? start);
  return reached.has(goal);
}

function circular({ name, line }: Import): Finding {
  const message = `@${name} leads back to this file. Gemini CLI then repeats text or leaves a note in its place.`;
  return { line, kind: 'circular-import', message, cure: 'Remove this import, or put it in backticks.' };
}

function tooDeep(one: Import): Finding {
  const cause = 'is not loaded: Gemini CLI follows imports only five files deep';
  return broken(one, cause, 'Import it from a file nearer to the top.');
}

async function failure(one: Import, subject: Subject, project?: Project): Promise<Finding | []> {
  const { name, line } = one;
  const bare = name.replace(/(?<=.)[.,;:!?)*"']{1,5}$/, '');
  const file = resolve(dirname(subject.path), bare);
  // "@Node.js" is a name.
  const meansFile = /^\.{0,2}\//.test(bare) || (hasFileExtension(bare) && !/^\w+\.js$/.test(bare)) || isFile(file);
  if (meansFile && !isFile(file) && !isFolder(file)) return missing(one, bare, subject, project);
  if (subject.otherAgent) return [];
  if (!meansFile) {
    const message = `Gemini CLI takes @${name} for an import, ${FAILS}.`;
    return { line, kind: 'bare-at', message, cure: `Put it in backticks: \`@${bare}\`.` };
  }
  if (isFolder(file))
    return broken(one, `names a folder, ${FAILS}`, 'Import each file by itself, or put the name in backticks.');
  if (bare !== name)
    return broken(one, `takes in the "${name.slice(bare.length)}", ${FAILS}`, `Put a space after @${bare}.`);
  const cure = 'Move the file into the repository, or for a global file into .gemini.';
  return broken(one, `leaves the folder that imports must stay in, ${FAILS}`, cure);
}

async function missing(
  one: Import,
  bare: string,
  { path, otherAgent }: Subject,
  project?: Project,
): Promise<Finding | []> {
  const at = project?.resolve(relative(project.root, dirname(path)), bare);
  // Another agent has its own rules for imports, so only what is plainly a shared file of the project counts.
  if (otherAgent && (!at || project?.ignores(at) || !bare.endsWith('.md'))) return [];
  const newName = project && at && (await newNames(project, [at])).get(at);
  const renamed = newName && relative(dirname(path), resolve(project.root, newName)).replace(/^(?!\.\.\/)/, './');
  const cause = `${renamed ? 'names a file that was renamed' : 'names no file'}${otherAgent ? '' : `, ${FAILS}`}`;
  const cure = renamed
    ? `Write @${renamed}.`
    : 'Correct the path or remove it. If it is no import, put it in backticks.';
  return { ...broken(one, cause, cure), deadFact: `@${bare}` };
}

function broken({ name, line }: Import, cause: string, cure: string): Finding {
  return { line, kind: 'broken-import', message: `The import @${name} ${cause}.`, cure };
}
