import { basename, dirname, join, relative } from 'node:path';
import { parse, patch, stringify } from '@decimalturn/toml-patch';
import { InputError, messageOf, orUndefined } from '../core/errors.ts';
import { ancestors, filesBelow, isFile } from '../core/paths.ts';
import type { Task } from '../core/task.ts';
import { KB, lineAt, oneLine } from '../core/text.ts';
import { ARGS, BUILT_IN, injections, Literals } from '../gemini/command-syntax.ts';
import { geminiHome } from '../gemini/home.ts';
import { locate, overlayCwd, staged } from '../gemini/place.ts';
import { piecesChanged, type TargetForm, type TargetKind } from './target.ts';

export const command: TargetKind = {
  type: 'commands',
  maxBytes: 5 * KB,
  misreadEncodings: ['utf-8', 'utf-16le', 'utf-16be'],
  claims: (path) => /\.toml$/i.test(path),
  open,
  findIn: (folder) =>
    basename(folder) === '.agents' ? [] : filesBelow(join(folder, 'commands')).filter((path) => path.endsWith('.toml')),
};

function open(path: string, fileText: string): TargetForm {
  const text = promptOf(fileText, path);
  const place = locate(path);
  const userFolder = join(geminiHome(), 'commands');
  const folders = [userFolder, ...(place.cwd ? [join(place.cwd, '.gemini', 'commands')] : [])];
  const folder = ancestors(dirname(path)).find((above) => folders.includes(above));
  const inFolder = (folder ? relative(folder, path) : basename(path)).slice(0, -'.toml'.length);
  const name = inFolder.replace(/[^\w./-]/g, '_').replaceAll('/', ':');
  if (BUILT_IN.has(name))
    throw new InputError(`/${name} is built into Gemini CLI, so it does not run ${path}. Rename the file.`);
  const stagedAs = join(folder ?? userFolder, `${inFolder}.toml`);
  const twins = folders
    .map((other) => join(other, `${inFolder}.toml`))
    .filter((twin) => twin !== stagedAs && isFile(twin));

  const argumentsOf = ({ input }: Task) =>
    (input.split(/\s/, 1)[0] === `/${name}` ? input.slice(name.length + 1) : input).trim();
  const invocation = (task: Task) => `/${name} ${argumentsOf(task)}`.trim();
  const render = (prompt: string) => (prompt === text ? fileText : patch(fileText, { ...parse(fileText), prompt }));

  return {
    name: name.replaceAll(':', '-'),
    place,
    text,
    warnings: [
      ...(folder
        ? []
        : [`Gemini CLI does not load a command from here; it is measured as /${name}. Move it to ${userFolder}.`]),
      ...(folder ? twins : []).map((twin) => `${twin} has the same name, so /${name} runs neither. Rename one.`),
    ],
    companions: [],
    linesBefore: linesBeforePrompt(fileText),
    about: `The text is the prompt of /${name}, a custom command of a coding agent. ${ARGS} stands for what the user types after the command, !{…} for the output of a shell command and @{…} for a file.`,
    rewriteGuide: `Keep each ${ARGS}, !{…} and @{…} exactly as it is, as often as it occurs, and add none.`,
    taskGuide: taskGuide(name, shellCommands(text)),
    render,
    extract: (other) => promptOf(other, `the other version of ${path}`),
    stage(prompt, task) {
      const hidden = staged(
        place,
        [path, stagedAs, ...twins].map((file) => [file, null]),
      );
      if (prompt === null)
        return { files: hidden, prompt: [argumentsOf(task) || name, ...Object.values(task.shell ?? {})].join('\n\n') };
      const literals = new Literals();
      const filled = withShellOutput(prompt, task, (output) => literals.part(output));
      // If only a shell command used the arguments, the CLI would now append them, which the real command does not.
      const consumed = prompt.includes(ARGS) && !filled.includes(ARGS);
      const included = Object.entries(literals.files).map(([file, content]) => [
        join(overlayCwd(place), file),
        content,
      ]);
      return {
        files: {
          ...hidden,
          ...staged(place, [[stagedAs, stringify({ prompt: filled })]]),
          ...Object.fromEntries(included),
        },
        prompt: consumed ? `/${name}` : invocation(task),
        isCommand: true,
      };
    },
    inline(prompt, task) {
      const filled = withShellOutput(prompt, task, (output) => output);
      if (prompt.includes(ARGS)) return filled.replaceAll(ARGS, () => argumentsOf(task));
      return argumentsOf(task) ? `${filled}\n\n${invocation(task)}` : filled;
    },
    structureProblems(prompt) {
      const after = orUndefined(() => placeholders(prompt));
      if (!after) return ['a !{ or @{ is never closed'];
      if (orUndefined(() => promptOf(render(prompt), path)) !== prompt) return ['the prompt cannot be saved as TOML'];
      return piecesChanged(placeholders(text), after, 'the placeholder');
    },
    taskProblem(task, prompt) {
      const missing = shellCommands(prompt).find((shell) => outputOf(task, shell) === undefined);
      if (missing === undefined) return undefined;
      return `commands are never run, so add what this one prints: "shell": {${JSON.stringify(missing)}: "…"}`;
    },
    taskIn: ({ request }) => (request.split(/\s/, 1)[0] === `/${name}` ? request : undefined),
  };
}

function promptOf(fileText: string, path: string): string {
  try {
    const { prompt } = parse(fileText);
    if (typeof prompt !== 'string' || !prompt.trim()) throw new Error('it needs a line such as prompt = "…"');
    placeholders(prompt);
    return prompt;
  } catch (error) {
    throw new InputError(
      `${path} is not a valid command, so Gemini CLI cannot run it: ${oneLine(messageOf(error))}. Mend it first.`,
    );
  }
}

/** TOML drops a line end that directly follows the opening quotes. */
function linesBeforePrompt(fileText: string): number {
  const opening = /^[ \t]*["']?prompt["']?[ \t]*=[ \t]*(?:(?:"""|''')\n)?/m.exec(fileText);
  return opening ? lineAt(fileText, opening.index + opening[0].length) - 1 : 0;
}

function placeholders(prompt: string): string[] {
  return [...injections(prompt, '!'), ...injections(prompt, '@'), ...prompt.split(ARGS).slice(1).fill(ARGS)];
}

function shellCommands(prompt: string): string[] {
  return [...new Set(injections(prompt, '!').map((injection) => injection.slice(2, -1).trim()))];
}

function outputOf({ shell = {} }: Task, shellCommand: string): string | undefined {
  return Object.hasOwn(shell, shellCommand) ? shell[shellCommand] : undefined;
}

function withShellOutput(prompt: string, task: Task, write: (output: string) => string): string {
  let done = '';
  let rest = prompt;
  for (const injection of injections(prompt, '!')) {
    const at = rest.indexOf(injection);
    done += rest.slice(0, at) + write(outputOf(task, injection.slice(2, -1).trim()) ?? '');
    rest = rest.slice(at + injection.length);
  }
  return done + rest;
}

function taskGuide(name: string, shell: string[]): string {
  const typed = `"task_input" is the line that the user types: "/${name}", then any arguments, used as the text means them. Where the agent would need a shell to get its material (a diff, a log, an issue), make up a short, plausible piece and add it after them, saying what it is. The CLI joins it all into one line, so write it as one line.`;
  if (!shell.length) return typed;
  const example = JSON.stringify(Object.fromEntries(shell.map((line) => [line, '…'])));
  return `${typed} The shell commands of the prompt are not run, so every row needs "shell": ${example}, with exactly these keys and short, plausible output that differs from row to row.`;
}
