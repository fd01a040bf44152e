import { join } from 'node:path';
import { parse, stringify } from '@decimalturn/toml-patch';
import { z } from 'zod';
import { absolutePath } from '../core/config.ts';
import { InputError, messageOf } from '../core/errors.ts';
import { entriesOf, isFile } from '../core/paths.ts';
import { KB, oneLine } from '../core/text.ts';
import { readTextFile } from '../core/text-file.ts';
import type { ToolAccess } from '../core/trial.ts';
import { geminiHome } from './home.ts';
import type { Settings } from './settings.ts';

export const READ_TOOLS = ['read_file', 'list_directory', 'glob', 'grep_search', 'activate_skill', 'update_topic'];
export const EDIT_TOOLS = ['write_file', 'replace'];
export const SHELL_TOOL = 'run_shell_command';
/** Each of these leads to a shell. */
export const ESCAPE_TOOLS = [SHELL_TOOL, 'enter_plan_mode', 'exit_plan_mode'];

export const POLICY_FOLDER = '.gemini/policies';

/** Our two rules leave the hundred priorities above them to the user's. */
export const DENY_ALL = 898;

const names = z.union([z.string().transform((name) => [name]), z.array(z.string())]);
const userRules = z.object({
  rule: z
    .array(
      z.looseObject({
        toolName: names.default(['*']),
        decision: z.enum(['allow', 'deny', 'ask_user']),
        priority: z.number().default(0),
      }),
    )
    .default([]),
});
export type UserRule = z.infer<typeof userRules>['rule'][number];

/** The rules of the user's own policies, lowest priority first. `--policy` would drop them. */
export function readUserRules(settings: Settings): UserRule[] {
  const tiers = [[join(geminiHome(), 'policies'), ...(settings.policyPaths ?? [])], settings.adminPolicyPaths ?? []];
  return tiers.flatMap((paths) =>
    paths
      .map(absolutePath)
      .flatMap((path) => [path, ...entriesOf(path).map(({ name }) => join(path, name))])
      .filter((path) => path.endsWith('.toml') && isFile(path))
      .flatMap(rulesIn)
      .sort((a, b) => a.priority - b.priority || Number(a.decision !== 'allow') - Number(b.decision !== 'allow')),
  );
}

/**
 * Denies every tool but `allowed`, then lays the user's rules on top in their own order, where they can only take
 * away. Each has a file of its own, since the CLI skips a whole file for one rule that it does not understand.
 */
export function policyFiles(allowed: string[], rules: UserRule[]): Record<string, string> {
  const ours = [
    { toolName: '*', decision: 'deny', priority: DENY_ALL },
    { toolName: allowed, decision: 'allow', priority: DENY_ALL + 1 },
  ];
  const carried = rules.flatMap((rule) => narrowed(rule, allowed));
  // With more rules than priorities, the order cannot be kept: the denials alone are safe.
  const kept = carried.length > 100 ? carried.filter(({ decision }) => decision === 'deny') : carried;
  return Object.fromEntries([
    [`${POLICY_FOLDER}/gemini-evolve.toml`, stringify({ rule: ours })],
    ...kept.map((rule, at) => [
      `${POLICY_FOLDER}/user-${at}.toml`,
      stringify({ rule: [{ ...rule, priority: Math.min(999, DENY_ALL + 2 + at) }] }),
    ]),
  ]);
}

function narrowed(rule: UserRule, allowed: string[]): UserRule[] {
  // Shell rules concern a tool that is never allowed.
  if (rule.commandPrefix || rule.commandRegex) return [];
  // With nobody to ask, the CLI treats ask_user as deny.
  if (rule.decision !== 'allow') return [{ ...rule, decision: 'deny' }];
  const toolName = rule.toolName.includes('*') ? allowed : rule.toolName.filter((name) => allowed.includes(name));
  return toolName.length && !rule.mcpName ? [{ ...rule, toolName }] : [];
}

function rulesIn(path: string): UserRule[] {
  try {
    return userRules.parse(parse(readTextFile(path, 1024 * KB).text)).rule;
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new InputError(
      `The policy ${path} cannot be read, so its deny rules could not hold: ${oneLine(cause)}. Mend or remove it.`,
    );
  }
}

/** The tools that really work. The shell is never one of them. */
export function allowedTools({ edit, extra }: ToolAccess): string[] {
  return [...READ_TOOLS, ...(edit ? EDIT_TOOLS : []), ...extra];
}
