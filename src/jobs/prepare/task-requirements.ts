import { toolAccess } from '../../agents/agent.ts';
import { configuresCli } from '../../agents/workspace/copier.ts';
import { orUndefined } from '../../core/errors.ts';
import type { Check } from '../../core/task.ts';
import { isGenerated, type Task, workspacePathProblem } from '../../core/task.ts';
import { allowedTools, SHELL_TOOL } from '../../gemini/policy.ts';
import { contextNames } from '../../gemini/settings.ts';
import type { CheckType } from '../../grading/checks/check-type.ts';
import { checkProblem, typeOf } from '../../grading/checks/registry.ts';
import { skillNames } from '../../targets/skill.ts';
import type { TaskRequirements } from '../../tasks/rows.ts';
import type { Job } from '../run.ts';

/** `texts` are the versions of the target that the tasks will run on. */
export function taskRequirements({ target, options }: Job, texts: string[]): TaskRequirements {
  const traces = !options.agentCommand;
  const access = toolAccess(options, true);
  const tools = [...allowedTools(access), ...(access.shell ? [SHELL_TOOL] : [])];
  const instructionNames = contextNames(target.place).map((name) => name.toLowerCase());

  const fileProblem = (path: string, _at: number, all: string[]) => {
    const parts = path.toLowerCase().split(/[\\/]/);
    const isConfig =
      configuresCli(path) ||
      parts.some((part) => ['.gemini', '.agents', '.geminiignore', ...instructionNames].includes(part));
    if (all.some((other) => other.startsWith(`${path}/`))) return `"${path}" is both a file and a folder in "files"`;
    return (
      workspacePathProblem(path) ??
      (isConfig ? `the file "${path}" would configure the CLI; choose another name` : undefined)
    );
  };
  const needProblem = ({ name, looksAt }: CheckType, task: Task) => {
    if (looksAt === 'trace' && !traces) return `the ${name} check needs a trace, which --agent-command does not give`;
    if (looksAt === 'judge' && options.llmJudge === false)
      return `the ${name} check needs the judge; drop --no-llm-judge`;
    if (name === 'command' && !options.evalDataset)
      return 'a command check runs only from a file that you name, since a clone may hold anything; read it, then pass it with --eval-dataset';
    if (name === 'command' && !options.allowEdits) return 'the command check needs --allow-edits';
    if (looksAt === 'workspace' && !access.edit)
      return `the ${name} check needs --approval-mode default or --allow-edits`;
    if (name === 'command' && isGenerated(task)) {
      return `a ${name} check is not accepted in a generated row; if you wrote it, set "source" to "golden"`;
    }
    return undefined;
  };
  const skills = orUndefined(() => skillNames(target.place)) ?? [];
  const nameProblem = (check: Check) => {
    const { value = '' } = check;
    const { name } = typeOf(check);
    if (name === 'tool-used' && !tools.includes(value))
      return `the ${check.type} check names ${value}, which a trial is not offered; it has ${tools.join(', ')}, and --approval-mode default or --allow-tool adds more`;
    if (name === 'skill-used' && value !== target.skillName && !skills.includes(value))
      return `the ${check.type} check names ${value}, which is not installed; check the skill's name`;
    return undefined;
  };
  const activationProblem = ({ shouldActivate }: Task) => {
    if (shouldActivate === undefined) return undefined;
    if (!target.skillName) return '"should_activate" is only for a skill; remove it';
    return traces ? undefined : '"should_activate" needs a trace, which --agent-command does not give';
  };

  return {
    problem: (task) =>
      [
        ...task.checks.map((check) => checkProblem(check) ?? needProblem(typeOf(check), task) ?? nameProblem(check)),
        ...Object.keys(task.files ?? {}).map(fileProblem),
        ...texts.map((text) => target.taskProblem?.(task, text)),
        activationProblem(task),
      ].find(Boolean),
    seesActivation: traces && options.deployMode && target.description !== undefined,
  };
}
