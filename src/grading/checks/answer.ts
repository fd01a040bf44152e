import { orUndefined } from '../../core/errors.ts';
import { wordCount } from '../../core/words.ts';
import { type CheckType, shown } from './check-type.ts';
import { matches, regexProblem } from './regex.ts';

function literal(name: string, verb: string, holds: (answer: string, value: string) => boolean): CheckType {
  return {
    name,
    value: 'text',
    looksAt: 'answer',
    claim: (check) => `${verb} ${shown(check)}`,
    test: ({ value = '' }, { answer }) => ({ passed: holds(answer, value) }),
  };
}

export const answerChecks: CheckType[] = [
  literal('equals', 'be exactly', (answer, value) => answer.trim() === value.trim()),
  literal('contains', 'contain', (answer, value) => answer.includes(value)),
  literal('icontains', 'contain, in any letter case,', (answer, value) =>
    answer.toLowerCase().includes(value.toLowerCase()),
  ),
  literal('starts-with', 'start with', (answer, value) => answer.trimStart().startsWith(value)),
  {
    name: 'regex',
    value: 'text',
    looksAt: 'answer',
    claim: ({ value }) => `match /${value}/`,
    problem: ({ value }) => regexProblem(value),
    test: ({ value = '' }, { answer }) => ({ passed: matches(value, answer) }),
  },
  {
    name: 'is-json',
    value: 'none',
    looksAt: 'answer',
    claim: () => 'be valid JSON and nothing else',
    test: (_, { answer }) => ({ passed: orUndefined(() => JSON.parse(answer)) !== undefined }),
  },
  {
    name: 'max-words',
    value: 'limit',
    looksAt: 'answer',
    claim: ({ value }) => `have at most ${value} words`,
    test({ value }, { answer }) {
      const length = wordCount(answer);
      return { passed: length <= Number(value), detail: `It has ${length}.` };
    },
  },
];
