import { basename, dirname, join, normalize } from 'node:path';
import { isFolder } from '../../core/paths.ts';
import { type Scope, staysInProject } from '../scope.ts';
import { hasFileExtension, type PathMention } from '../text/paths.ts';
import { isStandIn, saysGone, saysHypothetical, saysNotThisOne } from '../text/wording.ts';

interface Spot {
  /** From the project's root. */
  at: string;
  /** The folder that the text counts from. */
  from: string;
}

/** Where a dead path should have been. */
export interface Absence extends Spot {
  /** Git knows that it was there. */
  wasThere: boolean;
}

/** How far a text can be taken at its word where git does not bear it out. */
export type Trust = 'project' | 'existing folders' | 'own folder';

const MADE_BY_TOOLS =
  /(?:^|\/)(?:node_modules|vendor|dist|build|out|output|target|obj|coverage|generated|gen|te?mp|logs?|cache|\.?venv|__pycache__|\.(?:git|next|nuxt|cache|turbo|env[\w.]*))(?:\/|$)|\.(?:local|generated|gen|min)\./;
/** Agents' files say where a user may put one. */
const OPTIONAL_CONFIG =
  /(?:^|\/)\.(?:gemini|agents|claude|codex|cursor|vscode|idea)\/(?:[^/]+\/?)?$|(?:GEMINI|AGENTS|CLAUDE)\.md$/;
const USUAL_FOLDER = /^(?:src|lib|docs|scripts|tests?|packages|apps|crates)\//;
const HOLDS_MODULES = /^(?:src|packages|apps|crates)\//;
const LEFT_OUT_EXTENSIONS = ['.ts', '.tsx', '.js', '.jsx', '.mjs', '.py', '.rs', '.md', '.vue'];

/** The places that a mention may mean, nearest first. */
export function placesOf({ path, snippet }: PathMention, { project, folders, cwd }: Scope): Spot[] {
  const bases = snippet.type === 'include' ? [cwd] : folders;
  return bases.flatMap((from) => {
    const at = project.resolve(from, path);
    return at === undefined ? [] : { at, from };
  });
}

/** Undefined if the path exists, or if there is any good reason why it need not. */
export async function absenceOf(mention: PathMention, scope: Scope, trust: Trust): Promise<Absence | undefined> {
  const { project } = scope;
  const { path, claim, visited, snippet } = mention;
  const places = placesOf(mention, scope);
  if (!places.length || places.some(({ at }) => project.has(at)) || saysGone(snippet.context)) return undefined;

  const tail = normalize(path).replace(/^(?:\.\.\/)+|\/$/g, '');
  const former = saysNotThisOne(snippet.context) ? undefined : await formerPlace(tail, places, scope);
  // A bare name says nothing of its folder, so it is still true after a move.
  const wasExactlyThere = former && places.includes(former) && tail.includes('/') && !visited.length;
  if (!wasExactlyThere && claim !== 'link' && (await existsAnywhere(tail, scope))) return undefined;

  const place = former ?? guessedPlace(mention, scope, trust);
  // Many projects ignore most of .gemini, which says nothing of the paths that its files name.
  const alternatives = places.filter(({ from }) => !/(?:^|\/)\./.test(from));
  if (!place || [place, ...alternatives].some(({ at }) => project.ignores(at) || project.isForeign(at)))
    return undefined;
  return (await staysInProject(scope, visited)) ? { ...place, wasThere: former !== undefined } : undefined;
}

/** Where git knows that the path once was: at one of `places`, or else in any folder. */
async function formerPlace(tail: string, places: Spot[], { project }: Scope): Promise<Spot | undefined> {
  const [history, listed] = await Promise.all([project.history(), project.listed()]);
  // What git lists and the disk lacks was removed without telling git.
  const removed = [...listed.endingIn(tail), ...history.removed.endingIn(tail).toReversed()].filter(
    (at) => !project.has(at),
  );
  const anywhere = removed.map((at) => ({ at, from: at.slice(0, -tail.length) }));
  return places.find(({ at }) => removed.includes(at)) ?? anywhere[0];
}

/** Texts shorten paths at the front, and name modules the way an import does. */
async function existsAnywhere(tail: string, { project }: Scope): Promise<boolean> {
  const asImported = hasFileExtension(tail) ? [] : LEFT_OUT_EXTENSIONS.map((extension) => tail + extension);
  const found = await Promise.all([tail, ...asImported].map((name) => project.find(name)));
  return found.flat().length > 0;
}

/** With no word from git, a path is dead only if its form, its sentence and the folders that exist all say so. */
function guessedPlace(mention: PathMention, scope: Scope, trust: Trust): Spot | undefined {
  const { path, claim, snippet } = mention;
  if (claim === 'possible' || saysHypothetical(snippet.context)) return undefined;
  if (isStandIn(path) || MADE_BY_TOOLS.test(path) || OPTIONAL_CONFIG.test(path)) return undefined;
  const all = placesOf(mention, scope);
  if (all.some(({ at }) => isCompiledFrom(at, scope))) return undefined;
  const places = all.filter(({ from }) => trust !== 'own folder' || from === scope.skillFolder);
  if (claim === 'link') return hasFileExtension(path) && isLinkChecked(path, scope, trust) ? places[0] : undefined;

  const plain = path.replace(/^\.\//, '');
  const [first = '', second] = plain.split('/');
  if (!second || first === '..' || !looksLikeFileOrFolder(plain)) return undefined;
  const anchored = places.find(({ from }) => isFolder(join(scope.project.root, from, first)));
  const isUsual = trust === 'project' && USUAL_FOLDER.test(plain) && hasFileExtension(plain);
  return anchored ?? (isUsual ? places.find(({ from }) => from === scope.cwd) : undefined);
}

/** A loose file has left its neighbours behind, and a link that climbs out of the project is another's. */
function isLinkChecked(path: string, { project, folders, skillFolder }: Scope, trust: Trust): boolean {
  const isInside = project.resolve(folders[0] ?? '', path) !== undefined;
  return isInside && (project.isRepository || (trust === 'own folder' && skillFolder !== undefined));
}

/** `docs/topic` may be a branch, `tools/list` a method, and `src/db.connect` a function. */
function looksLikeFileOrFolder(path: string): boolean {
  if (hasFileExtension(path) || path.endsWith('/')) return true;
  return HOLDS_MODULES.test(path) && !basename(path).includes('.');
}

/** TypeScript imports `a.ts` as `a.js`. */
function isCompiledFrom(at: string, { project }: Scope): boolean {
  const source = join(dirname(at), basename(at).replace(/\.([cm]?)js$/, '.$1ts'));
  return source !== at && (project.has(source) || project.has(`${source}x`));
}
