import { basename, dirname, extname, join, relative, resolve } from 'node:path';
import { InputError } from '../core/errors.ts';
import { isFile, isWithin, realPath } from '../core/paths.ts';
import { KB } from '../core/text.ts';
import { textOf } from '../core/text-file.ts';
import { contextPaths } from '../gemini/context-files.ts';
import { geminiHome } from '../gemini/home.ts';
import {
  importedBy,
  importsIn,
  isProse,
  refuseRunawayImports,
  replaceImports,
  resolveImport,
  withImportsExpanded,
  withRelativeImports,
} from '../gemini/imports.ts';
import { locate, type Place, staged, WORKSPACE } from '../gemini/place.ts';
import { contextNames } from '../gemini/settings.ts';
import { ownPlace, settingsFolderOf } from './own-place.ts';
import { piecesChanged, type Staging, type TargetForm, type TargetKind, textThenTask } from './target.ts';

export const instructions: TargetKind = {
  type: 'instructions',
  maxBytes: 15 * KB,
  misreadEncodings: ['utf-16le', 'utf-16be'],
  claims: () => true,
  open,
  openInPlace,
  findIn(folder) {
    if (folder !== geminiHome() && basename(folder) !== '.gemini') return [];
    return contextNames({})
      .map((name) => join(folder, name))
      .filter(isFile)
      .flatMap((file) => [file, ...importedBy(file).filter(isProse)]);
  },
};

function open(path: string, text: string): TargetForm {
  if (!isProse(path) && !contextNames(locate(path)).includes(basename(path))) {
    throw new InputError(`${path} does not look like instructions. Name a Markdown file, or a command's .toml.`);
  }
  refuseRunawayImports(path, text);
  const { place, isLoaded } = findLoader(path);
  const loader = join(place.cwd ?? geminiHome(), 'GEMINI.md');
  const refused = importsIn(text).filter((name) => /\.md$/.test(name) && !resolveImport(name, path));
  return {
    ...formAt(place, path, text, (content) =>
      staged(place, isLoaded ? [[path, content]] : throughImport(path, loader, content)),
    ),
    warnings: [
      ...(isLoaded ? [] : [notLoaded(path, loader)]),
      ...refused.map((name) => `The import @${name} is missing or outside the allowed folder, so it does not load.`),
    ],
  };
}

function openInPlace(path: string, text: string): TargetForm {
  const place = ownPlace(path);
  // An agent finds a file such as ~/CLAUDE.md by looking upwards from its working folder.
  const liesAbove = dirname(path) === place.home && !settingsFolderOf(path);
  return formAt(place, path, text, (content) => ({
    ...staged(place, [[path, content]]),
    ...(liesAbove && { [join(WORKSPACE, basename(path))]: content }),
  }));
}

function formAt(place: Place, path: string, text: string, filesFor: (content: string) => Staging['files']): TargetForm {
  const expand = (candidate: string) => withImportsExpanded(candidate, path);
  return {
    name: nameOf(path, place),
    place,
    text,
    warnings: [],
    onlyImports: importsOnly(path, text),
    companions: importedBy(path, text),
    about: `The text is an instruction file (${basename(path)}) that a coding agent reads before every request.`,
    rewriteGuide:
      'Keep every @import exactly as it is and add none: any other word that starts with @ must stand in backticks.',
    taskGuide: '"task_input" is a request as the owner of the file would type it.',
    render: (candidate) => candidate,
    extract: (fileText) => fileText,
    stage: (candidate, task) => ({ files: filesFor(withRelativeImports(candidate ?? '', path)), prompt: task.input }),
    expand,
    inline: (candidate, task) => textThenTask(expand(candidate), task),
    structureProblems: (candidate) => importProblems(path, text, candidate),
  };
}

/** Finds where the CLI must start for the file to load, by its own name or through another's import. */
function findLoader(path: string): { place: Place; isLoaded: boolean } {
  const place = locate(path);
  const real = realPath(path);
  const loaders = contextPaths(place);
  if (loaders.some((file) => realPath(file) === real)) return { place, isLoaded: true };
  const importer = loaders.find((file) => importedBy(file).some((imported) => realPath(imported) === real));
  if (!importer) return { place, isLoaded: false };
  return { place: isWithin(geminiHome(), importer) ? place : { ...place, cwd: dirname(importer) }, isLoaded: true };
}

/** Stages a file that nothing loads the way the warning advises. */
function throughImport(path: string, loader: string, content: string): [string, string | null][] {
  // An import cannot hold a space, and older CLIs load .gemini/GEMINI.md by its name, which would make it twice.
  const renamed = /\s|^GEMINI\.md$/.test(basename(path));
  const copy = renamed ? join(dirname(path), 'instructions-under-test.md') : path;
  const line = `@./${relative(dirname(loader), copy)}`;
  return [
    [path, null],
    [copy, content],
    [loader, `${withRelativeImports(textOf(loader), loader)}\n${line}\n`],
  ];
}

function notLoaded(path: string, loader: string): string {
  return `Gemini CLI does not load this file; it is measured as if it did. To load it, add the line "@./${relative(dirname(loader), path)}" to ${loader}.`;
}

function importsOnly(path: string, text: string): string[] | undefined {
  const imports = importsIn(text);
  if (!imports.length) return undefined;
  const rest = replaceImports(text, () => '').replace(/<!--[\s\S]*?(?:-->|$(?![\s\S]))|^#.*$/gm, '');
  return /[^\s*-]/.test(rest) ? undefined : imports.map((name) => resolveImport(name, path) ?? `${name} (not found)`);
}

/** A bare word such as `@acme/web` loads nothing, so it need not stay bare. A missing `@notes.md` is meant to load. */
function importProblems(path: string, text: string, candidate: string): string[] {
  const tokens = (version: string) => importsIn(version).map((name) => `@${name}`);
  const mayGo = (token: string) => !isProse(token) && !isFile(resolve(dirname(path), token.slice(1)));
  return piecesChanged(tokens(text), tokens(candidate), 'the import', mayGo);
}

function nameOf(path: string, { root, home }: Place): string {
  const parts = relative(root ?? home ?? geminiHome(), path.slice(0, path.length - extname(path).length)).split('/');
  const telling = parts.filter((part) => part !== '.gemini' && part !== 'GEMINI');
  const name = [root ? basename(root) : 'global', ...telling].join('-');
  return home ? name.replace('-.', '-') : name;
}
