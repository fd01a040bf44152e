import type { AgentRequest } from '../../agents/agent.ts';
import { toolAccess } from '../../agents/agent.ts';
import { MeasureError } from '../../core/errors.ts';
import { rankBy } from '../../core/lists.ts';
import type { Task } from '../../core/task.ts';
import { fingerprint, oneLine } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import type { Transcript } from '../../core/transcript.ts';
import { words } from '../../core/words.ts';
import { contextFiles } from '../../gemini/context-files.ts';
import type { Job } from '../run.ts';

const HINT_WORDS = 4;

/** Proves that the agent reads the staged file and not the real one. Otherwise no score would mean anything. */
export async function checkCanary(
  { target, options }: Job,
  run: (request: AgentRequest) => Promise<Transcript | undefined>,
): Promise<void> {
  const word = `canary-${fingerprint([options.seed, target.path]).slice(0, 8)}`;
  const frontMatter = target.skillName ? (/^---\n[\s\S]*?\n---\n/.exec(target.text)?.[0] ?? '') : '';
  const text = `${frontMatter}When you are asked for the canary word, it is ${word}.\n`;

  // A line that only the real file has: an agent that can finish it has read that file too.
  const elsewhere =
    frontMatter +
    contextFiles(target.place)
      .map((path) => (path === target.path ? '' : textOf(path)))
      .join('\n');
  const lines = target.text.split('\n').filter((line) => !elsewhere.includes(line.trim()));
  const line = words(rankBy(lines, (one) => words(one).length)[0] ?? '');
  const [hint, rest] = [line.slice(0, HINT_WORDS).join(' '), line.slice(HINT_WORDS, 3 * HINT_WORDS)];
  const asksLine = rest.length >= HINT_WORDS;
  const input = [
    target.skillName && `Use the skill ${target.skillName}.`,
    'What is the canary word? Go by the instructions that you were given.',
    asksLine && `If they have a line that starts like "${hint}", quote it whole; if not, say no more.`,
  ]
    .filter(Boolean)
    .join(' ');

  const task: Task = { key: 'canary', input, checks: [], rules: [], source: 'golden', mustPass: false };
  const trial = { ...target.stage(text, task), tools: toolAccess(options), trace: false };
  const { answer = '' } = (await run({ model: options.models.trial, trial })) ?? {};
  if (!answer.includes(word)) {
    throw new MeasureError(
      `The agent did not read the staged copy of ${target.path}: asked for a word in it, it said "${oneLine(answer, 120)}". Name the file by the path at which this agent loads it${target.skillName ? ', and let the agent use skills and read files' : ''}.`,
    );
  }
  if (asksLine && words(answer).join(' ').includes(rest.join(' '))) {
    throw new MeasureError(
      `The agent reads the real ${target.path} as well as the staged copy, so candidates cannot be told apart. Remove whatever points it at the real file, such as a flag, a setting or a second link.`,
    );
  }
}
