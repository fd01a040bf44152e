import type { Block } from '../../core/markdown.ts';
import { wordCount } from '../../core/words.ts';
import type { Finding } from '../finding.ts';

/** A short line may well stand under each of several headings, once for each thing that it is about. */
const LEAST_WORDS = { sameSection: 6, elsewhere: 12 };

/** Paragraphs and list items that the text has had before. Several in a row are one finding. */
export function repeats(blocks: Block[], lineInFile: (line: number) => number): Finding[] {
  const seen = new Map<string, { at: number; line: number; section: number }>();
  const findings: Finding[] = [];
  let section = 0;
  /** How far back the run of blocks that was last reported has its original. */
  let reportedDistance = 0;
  for (const [at, { type, text, line, level }] of blocks.entries()) {
    // An introduction opens a section as a heading does: what follows it is about something new.
    const introduces = /[:：]\**$/.test(text.slice(-3));
    if (type === 'heading' || (introduces && level === 0)) section++;
    if (type !== 'prose' || introduces) continue;
    const key = text
      .toLowerCase()
      .replace(/\s+/g, ' ')
      .replace(/[.。]$/, '');
    const first = seen.get(key);
    if (!first) seen.set(key, { at, line, section });
    if (first && at - first.at === reportedDistance) continue;
    reportedDistance = 0;
    if (!first || wordCount(key) < (first.section === section ? LEAST_WORDS.sameSection : LEAST_WORDS.elsewhere))
      continue;
    reportedDistance = at - first.at;
    const message = `This passage repeats the one at line ${lineInFile(first.line)}.`;
    findings.push({ line, kind: 'repeated', message, cure: 'Keep one of the two.' });
  }
  return findings;
}
