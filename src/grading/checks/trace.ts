import { type CheckType, shown } from './check-type.ts';
import { matches, regexProblem } from './regex.ts';

export const traceChecks: CheckType[] = [
  {
    name: 'tool-used',
    value: 'text',
    looksAt: 'trace',
    claim: ({ value, args }) => `use the tool ${value}${args ? ` with arguments that match /${args}/` : ''}`,
    problem: ({ args }) => regexProblem(args),
    test({ value, args }, { trace }) {
      const tools = trace?.tools ?? [];
      return {
        passed: tools.some((call) => call.name === value && (!args || matches(args, JSON.stringify(call.args)))),
        detail: `It used: ${[...new Set(tools.map(({ name }) => name))].join(', ') || 'no tool'}.`,
      };
    },
  },
  {
    name: 'skill-used',
    value: 'text',
    looksAt: 'trace',
    claim: (check) => `activate the skill ${shown(check)}`,
    test: ({ value = '' }, { trace }) => ({ passed: trace?.skills.includes(value) ?? false }),
  },
  {
    name: 'max-tool-calls',
    value: 'limit',
    looksAt: 'trace',
    claim: ({ value }) => `make at most ${value} tool calls`,
    test({ value }, { trace }) {
      const made = trace?.tools.length ?? 0;
      return { passed: made <= Number(value), detail: `It made ${made}.` };
    },
  },
];
