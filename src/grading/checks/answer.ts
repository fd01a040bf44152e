import { holdsJson } from '../../calls/helper-prompt.ts';
import { orUndefined } from '../../core/errors.ts';
import type { Check } from '../../core/task.ts';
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

/** A list is JSON, or has commas between its items. */
function ofList(name: string, quantifier: 'some' | 'every', fold = (text: string) => text): CheckType {
  const itemsOf = ({ value = '' }: Check): string[] => {
    const list = orUndefined(() => JSON.parse(value));
    return (Array.isArray(list) ? list.map(String) : value.split(',').map((item) => item.trim())).filter(Boolean);
  };
  return {
    name,
    value: 'text',
    looksAt: 'answer',
    claim: (check) =>
      `contain ${quantifier === 'some' ? 'one' : 'all'} of ${itemsOf(check)
        .map((item) => `"${item}"`)
        .join(', ')}`,
    problem: (check) => (itemsOf(check).length ? undefined : 'its list is empty'),
    test: (check, { answer }) => ({ passed: itemsOf(check)[quantifier]((item) => fold(answer).includes(fold(item))) }),
  };
}

const lowerCase = (text: string) => text.toLowerCase();

export const answerChecks: CheckType[] = [
  literal('equals', 'be exactly', (answer, value) => answer.trim() === value.trim()),
  literal('contains', 'contain', (answer, value) => answer.includes(value)),
  literal('icontains', 'contain, in any letter case,', (answer, value) =>
    answer.toLowerCase().includes(value.toLowerCase()),
  ),
  ofList('contains-any', 'some'),
  ofList('contains-all', 'every'),
  ofList('icontains-any', 'some', lowerCase),
  ofList('icontains-all', 'every', lowerCase),
  {
    name: 'contains-json',
    value: 'none',
    looksAt: 'answer',
    claim: () => 'hold a JSON object or array',
    test: (_, { answer }) => ({ passed: holdsJson(answer) }),
  },
  {
    name: 'llm-rubric',
    value: 'text',
    looksAt: 'judge',
    claim: ({ value }) => `meet this: ${value?.replace(/\.$/, '')}`,
  },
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
