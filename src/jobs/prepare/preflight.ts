import { rowFiles } from '../../calls/trials.ts';
import { InputError } from '../../core/errors.ts';
import { uniqueBy } from '../../core/lists.ts';
import type { Task } from '../../core/task.ts';
import { typeOf } from '../../grading/checks/registry.ts';
import { startProblem } from '../../grading/checks/workspace.ts';
import type { RunContext } from '../run.ts';
import { checkCanary } from './canary.ts';

/** Enough to meet every program of any real set, in a few seconds. */
const MOST_COMMANDS_TRIED = 10;

/** Before any trial: every `command` check can start, a history can be replayed, and another agent reads the staged file. */
export async function preflight(context: RunContext, tasks: Task[]): Promise<void> {
  const { target, options, workspace, scheduler, budget } = context;
  const commands = tasks.flatMap((task) =>
    task.checks.flatMap((check) => (typeOf(check).name === 'command' ? { task, check } : [])),
  );
  const distinct = uniqueBy(commands, ({ check }) => check.value?.split(/\s+/, 2).join(' '));
  for (const { task, check } of distinct.slice(0, MOST_COMMANDS_TRIED)) {
    const problem = await workspace.inspect(rowFiles(target, task), (folder) => startProblem(check, folder));
    if (!problem) continue;
    throw new InputError(
      `The check "command: ${check.value}" cannot start (${problem}). It runs in a copy of the project without ignored files: give the program's full path, or install it in the command.`,
    );
  }
  if (tasks.some(({ history }) => history) && !(await context.agent.canReplay()))
    throw new InputError(
      'A row has a "history", but this CLI cannot replay a chat. Use a current Gemini CLI, or remove the field.',
    );
  if (!options.agentCommand) return;
  await checkCanary(context, async (request) => {
    const [transcript] = await scheduler.run([{ key: 'canary', role: 'canary', request, isControl: true }], budget);
    return transcript;
  });
}
