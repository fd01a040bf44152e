import { join } from 'node:path';
import type { Finding } from '../finding.ts';
import { type Scope, staysInProject } from '../scope.ts';
import type { Command } from '../text/commands.ts';
import { packageCallOf } from '../text/invocations.ts';
import type { Snippet } from '../text/snippets.ts';
import { saysForbidden, saysGone, saysHypotheticalCommand } from '../text/wording.ts';

/** Managers that stand in for each other, each with its lockfiles. */
const RIVALS: Record<string, string[]>[] = [
  {
    npm: ['package-lock.json', 'npm-shrinkwrap.json'],
    pnpm: ['pnpm-lock.yaml'],
    yarn: ['yarn.lock'],
    bun: ['bun.lock', 'bun.lockb'],
  },
  { uv: ['uv.lock'], poetry: ['poetry.lock'], pipenv: ['Pipfile.lock'], pdm: ['pdm.lock'] },
];
const CHANGES_PACKAGES = /^(?:install|i|ci|add|remove|uninstall|update|upgrade|sync|lock)$/;
const ADVICE =
  /\b[Uu]ses?\s+\**(npm|pnpm|yarn|Yarn|poetry|Poetry|pipenv|pdm)\b\**(?![ -](?:run|install|to publish|registry|packages?|view|link|audit|scripts?)\b)/g;

interface Use {
  manager: string;
  written: string;
  /** The packages that it installs. */
  operands: string[];
  visited: string[];
  snippet: Snippet;
}

/** Commands and advice that use another package manager than the lockfile's. */
export async function wrongManagers(snippets: Snippet[], commands: Command[], scope: Scope): Promise<Finding[]> {
  const uses = [...commands.flatMap(useIn), ...snippets.flatMap(adviceIn)];
  return (await Promise.all(uses.map((use) => contradiction(use, scope)))).flat();
}

function useIn(command: Command): Use[] {
  const { words, written, visited, snippet } = command;
  const call = packageCallOf(command);
  const [manager = '', verb = ''] = call ? [call.manager, call.verb] : words;
  // bun and uv also run the code of projects whose packages they do not manage.
  const runsScript = call ? call.script !== undefined && manager !== 'bun' : verb === 'run' && manager !== 'uv';
  if (call?.isLenient || !(runsScript || CHANGES_PACKAGES.test(verb))) return [];
  return [{ manager, written, operands: call?.operands ?? [], visited, snippet }];
}

function adviceIn(snippet: Snippet): Use[] {
  return [...(snippet.type === 'words' ? snippet.text.matchAll(ADVICE) : [])].map(([written, manager = '']) => ({
    manager: manager.toLowerCase(),
    written,
    operands: [],
    visited: [],
    snippet,
  }));
}

async function contradiction(use: Use, scope: Scope): Promise<Finding[]> {
  const { manager, written, snippet } = use;
  const rivals = RIVALS.find((group) => Object.hasOwn(group, manager)) ?? {};
  const locked = nearestLockfiles(rivals, scope);
  const [right] = locked;
  if (!right || locked.some((lock) => lock.manager === manager)) return [];
  if (isExcused(use, right.manager) || (await hasUseFor(use, rivals[manager] ?? [], scope))) return [];
  return [
    {
      line: snippet.line,
      kind: 'package-manager',
      message: `"${written}" uses ${manager}, but the lockfile is ${right.path}.`,
      cure: `Use ${right.manager} here.`,
      deadFact: written,
    },
  ];
}

function nearestLockfiles(rivals: Record<string, string[]>, { project, folders }: Scope) {
  const inFolder = (folder: string) =>
    Object.entries(rivals)
      .flatMap(([manager, names]) => names.map((name) => ({ manager, path: join(folder, name) })))
      .filter(({ path }) => project.has(path));
  return folders.map(inFolder).find(({ length }) => length) ?? [];
}

/** The text forbids it, or gives it as one of several ways. */
function isExcused({ snippet: { context, block } }: Use, right: string): boolean {
  const namesTheRightOne = new RegExp(`\\b${right}\\b`, 'i').test(`${block.text} ${context}`);
  return namesTheRightOne || saysForbidden(context) || saysGone(context) || saysHypotheticalCommand(context);
}

/** A part of the project has that manager, or the command is for those who install the project's own package. */
async function hasUseFor({ manager, operands, visited }: Use, lockfiles: string[], scope: Scope): Promise<boolean> {
  const { project } = scope;
  const packages = (await project.find('package.json')).map(project.packageAt);
  const isOwn = (operand: string) => packages.some(({ name }) => name === operand.replace(/(?<=.)@.*/, ''));
  return (
    (await Promise.all(lockfiles.map((name) => project.find(name)))).flat().length > 0 ||
    packages.some(({ packageManager }) => packageManager === manager) ||
    operands.some(isOwn) ||
    !(await staysInProject(scope, visited))
  );
}
