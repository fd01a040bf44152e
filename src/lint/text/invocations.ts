import type { Command } from './commands.ts';

/** What a command asks of npm, pnpm, yarn or bun. */
export interface PackageCall {
  manager: string;
  /** The first word that is no option, such as `install` or `run`. */
  verb: string;
  operands: string[];
  script?: string;
  /** Whether the manager runs a program of that name if there is no such script. */
  mayBeProgram: boolean;
  workspace?: string;
  folder?: string;
  /** It is about the machine, or does not mind a missing script. */
  isLenient: boolean;
}

/** What a command asks of make or just. */
export interface RecipeCall {
  runner: 'make' | 'just';
  names: string[];
  /** How many words follow the program, options aside. */
  operands: number;
  folder?: string;
}

const OWN_VERBS = new Set(
  `access add approve-builds audit bin cache catalog check ci completion config constraints create dedupe deploy dlx
  doctor env exec explain fetch focus global help i import info init install install-test it licenses link list ll ln
  login logout ls node npm outdated owner pack patch patch-commit patch-remove pkg plugin policies prune publish
  rebuild recursive remove rm root run search self-update server set setup stage store tag team un uninstall unlink
  unplug up update upgrade upgrade-interactive version versions view whoami why workspace workspaces`.split(/\s+/),
);
const WORKSPACE_OPTIONS = ['-w', '--workspace', '--filter', '-F'];
const FOLDER_OPTIONS = ['--prefix', '--dir', '--cwd', '-C'];
const LENIENT_OPTIONS = ['-g', '--global', '--location', '--if-present'];
const NAME = /^[A-Za-z](?:[\w:.-]*\w)?$/;
/** What follows "make", "just" or "npm run" in a sentence. */
const ORDINARY_WORD =
  /^(?:a|an|the|it|is|as|to|in|of|or|and|for|with|this|that|them|sure|no|any|use|instead|changes|scripts?|commands?|targets?|recipes?|tasks?)$/;

export function packageCallOf({ words: [manager = '', ...args], folder }: Command): PackageCall | undefined {
  if (!/^(?:npm|pnpm|yarn|bun)$/.test(manager)) return undefined;
  // pnpm's -w takes no value: it means the root.
  const naming = WORKSPACE_OPTIONS.filter((option) => manager === 'npm' || option !== '-w');
  const { options, operands } = readArguments(args, [...naming, ...FOLDER_OPTIONS, '--loglevel', '--reporter']);
  const yarnWorkspace = manager === 'yarn' && operands[0] === 'workspace' ? operands.splice(0, 2)[1] : undefined;
  const [verb = '', ...rest] = operands;
  const script = scriptOf(manager, verb, rest[0]);
  return {
    manager,
    verb,
    operands: rest,
    script: script && isName(script) ? script : undefined,
    mayBeProgram: manager === 'yarn' || manager === 'bun' || (manager === 'pnpm' && verb !== 'run'),
    workspace: yarnWorkspace ?? firstOf(options, naming),
    folder: below(folder, firstOf(options, FOLDER_OPTIONS)),
    isLenient: verb === 'global' || LENIENT_OPTIONS.some((option) => options.has(option)),
  };
}

function scriptOf(manager: string, verb: string, next: string | undefined): string | undefined {
  if (verb === 'run' || verb === 'run-script') return next;
  if (manager === 'npm') return verb === 'test' || verb === 'start' ? verb : undefined;
  // bun has a test runner and a bundler of its own, and runs files too.
  if (manager === 'bun') return verb.includes(':') ? verb : undefined;
  return OWN_VERBS.has(verb) ? undefined : verb;
}

export function recipeCallOf({ words: [runner, ...args], folder }: Command): RecipeCall | undefined {
  if (runner !== 'make' && runner !== 'just') return undefined;
  const { options, operands } = readArguments(args, ['-C', '--directory']);
  // Any other option may name another file, or take the next word for its value.
  if ([...options.keys()].some((option) => !/^(?:-C|--directory|-j\d*|-[sBkn])$/.test(option))) return undefined;
  const named = operands.filter((word) => !/=|^\d+$/.test(word));
  const end = named.findIndex((word) => !isName(word));
  // The words after a recipe of just's are its arguments.
  const names = (end < 0 ? named : named.slice(0, end)).slice(0, runner === 'just' ? 1 : undefined);
  return { runner, names, operands: named.length, folder: below(folder, firstOf(options, ['-C', '--directory'])) };
}

function isName(word: string): boolean {
  return NAME.test(word) && !ORDINARY_WORD.test(word);
}

function readArguments(args: string[], withValue: string[]): { options: Map<string, string>; operands: string[] } {
  const left = args.includes('--') ? args.slice(0, args.indexOf('--')) : [...args];
  const options = new Map<string, string>();
  const operands: string[] = [];
  for (let word = left.shift(); word !== undefined; word = left.shift()) {
    const [option = '', value] = word.split('=');
    if (word.startsWith('-')) options.set(option, value ?? (withValue.includes(option) ? (left.shift() ?? '') : ''));
    else operands.push(word);
  }
  return { options, operands };
}

function firstOf(options: Map<string, string>, names: string[]): string | undefined {
  return names.map((name) => options.get(name)).find(Boolean);
}

function below(folder: string | undefined, next: string | undefined): string | undefined {
  return folder && next ? `${folder}/${next}` : (next ?? folder);
}
