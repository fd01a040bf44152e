import { createContext, Script } from 'node:vm';
import { messageOf, orUndefined } from '../../core/errors.ts';

const TIME_LIMIT_MS = 500;
const matching = new Script('regex.test(text)');
const scope = createContext({});

/** Thrown for a regex that backtracks without end. It says nothing about the answer, so it is never a score. */
export class RunawayRegex extends Error {}

export function regexProblem(source = ''): string | undefined {
  try {
    compile(source);
    return undefined;
  } catch (error) {
    return `${messageOf(error)}; write it in JavaScript syntax`;
  }
}

export function matches(source: string, text: string): boolean {
  Object.assign(scope, { regex: compile(source), text });
  const result = orUndefined<boolean>(() => matching.runInContext(scope, { timeout: TIME_LIMIT_MS }));
  if (result !== undefined) return result;
  throw new RunawayRegex(
    `The regex ${source} runs away on some answers, which are left out. Simplify it: nested repeats such as (a+)+ do this.`,
  );
}

/** JavaScript lacks the leading `(?i)` that most other dialects have. */
function compile(source: string): RegExp {
  const [lead = '', flags = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  return new RegExp(source.slice(lead.length), /\\[pP]\{/.test(source) ? `${flags}u` : flags);
}
