import { basename, join, normalize } from 'node:path';
import type { Finding } from '../finding.ts';
import type { Package } from '../project/packages.ts';
import { RECIPE_FILES } from '../project/recipes.ts';
import { type Scope, staysInProject } from '../scope.ts';
import type { Command } from '../text/commands.ts';
import { type PackageCall, packageCallOf, type RecipeCall, recipeCallOf } from '../text/invocations.ts';
import { isStandIn, saysGone, saysHypotheticalCommand } from '../text/wording.ts';
import { nearestName } from './nearest-name.ts';

type Lack = Pick<Finding, 'message' | 'cure'>;

/** Most projects have a script of such a name, and no package a program. */
const USUAL_SCRIPT = /^(?:build|test|lint|dev|start|format|typecheck|clean)$/;
/** Programs whose names are in no package's, or that are often installed for the whole machine. */
const KNOWN_PROGRAM =
  /^(?:tsc|tsx|ng|nx|sb|run-[sp]|turbo|vite|vitest|jest|eslint|prettier|biome|next|playwright|prisma|changeset|depcruise|svelte-kit)$/;

/** Scripts, workspaces, targets and recipes that the project lacks. A portable text may be written for any project. */
export async function deadScripts(commands: Command[], scope: Scope, isPortable: boolean): Promise<Finding[]> {
  const claimed = commands.filter((command) => !(isPortable && suitsAnyProject(command)));
  const findings = claimed.map(async (command): Promise<Finding[]> => {
    const { snippet, written, visited } = command;
    const lack = await lackOf(command, scope);
    if (!lack || saysGone(snippet.context) || saysHypotheticalCommand(snippet.context)) return [];
    if (!(await staysInProject(scope, visited))) return [];
    return [{ line: snippet.line, kind: 'dead-script', ...lack, deadFact: written }];
  });
  return (await Promise.all(findings)).flat();
}

/** The fences of a portable text show how a thing is done, with made-up names. */
function suitsAnyProject({ snippet, words }: Command): boolean {
  return snippet.type === 'shell' || words.some((word) => USUAL_SCRIPT.test(word));
}

async function lackOf(command: Command, scope: Scope): Promise<Lack | undefined> {
  const packageCall = packageCallOf(command);
  if (packageCall) return missingScript(packageCall, scope);
  const recipeCall = recipeCallOf(command);
  // A fence with no language may hold sentences, and many start with "make" or "just".
  const mayBeSentence = command.snippet.type === 'shell' && !command.snippet.block.language;
  return recipeCall && !(mayBeSentence && recipeCall.operands > 1) ? missingRecipe(recipeCall, scope) : undefined;
}

async function missingScript(call: PackageCall, scope: Scope): Promise<Lack | undefined> {
  const { script, workspace, folder } = call;
  if (!script || call.isLenient || isStandIn(script)) return undefined;
  const { project } = scope;
  const hasIt = ({ scripts }: Package) => scripts?.includes(script) ?? true;
  const above = filesAbove(scope, ['package.json']).map(project.packageAt);
  if (!workspace && !folder && above.some(hasIt)) return undefined;

  const all = [...above, ...(await project.find('package.json')).map(project.packageAt)];
  // With no word on where it runs, the text may have said so in a sentence.
  const meant = workspace ? inWorkspace(all, workspace) : all.filter(({ path }) => isIn(folder, path));
  if (workspace && !meant.length && above.length) return missingWorkspace(workspace, all);
  const [nearest] = meant;
  if (!nearest || (!above.length && !folder) || meant.some(hasIt)) return undefined;
  if (script === 'start' && project.has(join(nearest.folder, 'server.js'))) return undefined;
  if (call.mayBeProgram && mayBeProgram(script, all, scope)) return undefined;
  return lacks(nearest.path, 'script', script, nearest.scripts ?? []);
}

function inWorkspace(all: Package[], workspace: string): Package[] {
  const folder = normalize(workspace).replace(/\/$/, '');
  return all.filter(
    ({ name = '', folder: own }) =>
      [name, basename(name), own, basename(own)].includes(folder) || own.startsWith(`${folder}/`),
  );
}

function missingWorkspace(workspace: string, all: Package[]): Lack | undefined {
  const isOneName = /^@?\w[\w./-]*$/.test(workspace) && !workspace.includes('...') && !isStandIn(workspace);
  if (!isOneName || /^(?:pkg|package|workspace)$/i.test(workspace) || all.some(({ scripts }) => !scripts))
    return undefined;
  const names = all.flatMap(({ name }) => name ?? []);
  return lacks('The project', 'workspace', workspace, names);
}

function mayBeProgram(name: string, all: Package[], { project }: Scope): boolean {
  if (name.includes(':') || USUAL_SCRIPT.test(name)) return false;
  const [stem = name] = name.split('-');
  return (
    KNOWN_PROGRAM.test(name) ||
    name.includes('.') ||
    all.some(
      ({ folder, tools }) =>
        tools.some((tool) => tool.includes(stem)) || project.has(join(folder, 'node_modules/.bin', name)),
    )
  );
}

async function missingRecipe({ runner, names, folder }: RecipeCall, scope: Scope): Promise<Lack | undefined> {
  const { project } = scope;
  const above = folder ? [] : filesAbove(scope, RECIPE_FILES[runner]);
  const isIt = (name: string) => (file: string) =>
    project.recipesIn(file).mayHave(name) || (runner === 'make' && project.has(join(file, '..', name)));
  // make has rules of its own for files such as main.o.
  const doubtful = names.filter((name) => !isStandIn(name) && !name.includes('.') && !above.some(isIt(name)));
  if (!doubtful.length || (!folder && !above.length)) return undefined;

  const everywhere = await Promise.all(RECIPE_FILES[runner].map((name) => project.find(name)));
  const meant = [...above, ...everywhere.flat().filter((file) => isIn(folder, file))];
  const name = doubtful.find((one) => !meant.some(isIt(one)));
  const [nearest] = meant;
  if (!name || !nearest) return undefined;
  return lacks(nearest, runner === 'make' ? 'target' : 'recipe', name, project.recipesIn(nearest).names);
}

function filesAbove({ project, folders }: Scope, names: string[]): string[] {
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).filter((path) => project.has(path));
}

/** Whether a file stands in a folder whose path ends in `folder`. */
function isIn(folder: string | undefined, file: string): boolean {
  return !folder || `/${file}`.endsWith(`/${join(folder, basename(file))}`);
}

function lacks(owner: string, noun: string, name: string, names: string[]): Lack {
  const near = nearestName(name, names);
  return {
    message: `${owner} has no ${noun} "${name}".`,
    cure: `Correct the command, remove it, or add the ${noun}.${near ? ` Did you mean "${near}"?` : ''}`,
  };
}
