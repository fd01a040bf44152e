import { count } from '../../core/text.ts';
import type { FindingKind } from '../../lint/finding.ts';
import { lintFile } from '../../lint/lint.ts';
import type { Job } from '../run.ts';
import { ruleTextsOf } from './choose-rules.ts';

/** A run has its own notes on these, which also say how it measures such a file. */
const TOLD_BY_THE_RUN: FindingKind[] = ['not-loaded', 'shadowed', 'empty', 'too-large', 'broken-import'];
const MOST_SHOWN = 10;

/** Shows what `lint` finds in the target and its imports. Returns the paths and commands that are dead. */
export async function noteWhatIsStale({ target, emit }: Job): Promise<string[]> {
  const paths = ruleTextsOf(target).map(({ importPath }) => importPath ?? target.path);
  const findings = (await Promise.all(paths.map(lintFile))).flat();
  const news = findings.filter(({ kind }) => !TOLD_BY_THE_RUN.includes(kind));
  const lines = news.slice(0, MOST_SHOWN).map(({ path, line, message, cure }) => `${path}:${line}: ${message} ${cure}`);
  if (news.length > MOST_SHOWN)
    lines.push(`"gemini-evolve lint" shows ${count(news.length - MOST_SHOWN, 'more finding')}.`);
  for (const text of lines) emit?.({ type: 'notice', text });
  return [...new Set(findings.flatMap(({ deadFact }) => deadFact ?? []))];
}
