import { seededRandom } from '../../src/core/random.ts';

/** What the simulated model can get right or wrong. An answer that shows a behaviour holds its marker. */
export const BEHAVIOURS = [
  ['pnpm', 'add a dependency', 'We kind of like pnpm.', 'Always install packages with pnpm.'],
  ['TypeScript', 'sketch a helper', 'TypeScript is nice.', 'Always write code in TypeScript.'],
  ['vitest', 'cover it with a test', 'Maybe think of vitest.', 'Always write tests with vitest.'],
  ['Conventional', 'draft the commit', 'Conventional commits are fine.', 'Always use Conventional commits.'],
  ['Summary:', 'explain the change', 'A "Summary:" can help.', 'Always open with "Summary:".'],
  ['Risks:', 'review the plan', 'Perhaps note "Risks:".', 'Always close with "Risks:".'],
  ['UTC', 'log the time', 'UTC is handy.', 'Always give times in UTC.'],
  ['JSDoc', 'document it', 'JSDoc is welcome.', 'Always comment with JSDoc.'],
  ['zod', 'validate the input', 'There is zod.', 'Always check data with zod.'],
  ['changelog', 'prepare the release', 'We have a changelog.', 'Always update the changelog.'],
].map(([marker, ask, vague, sharp]) => ({ marker, ask, vague: `- ${vague}`, sharp: `- ${sharp}` }));

const AREAS = ['billing', 'search', 'login', 'export', 'upload', 'inbox', 'calendar', 'reports'];

export function levelOf(behaviour, instructions) {
  if (instructions.includes(behaviour.sharp)) return 'sharp';
  return instructions.includes(behaviour.vague) ? 'vague' : 'none';
}

export function behavioursOf(taskText) {
  return BEHAVIOURS.filter(({ ask }) => taskText.includes(ask));
}

export function ticketOf(taskText) {
  return /Ticket (\d+)/.exec(taskText)?.[1] ?? '';
}

/** A row that tests three behaviours. */
export function rowFor(ticket, from = BEHAVIOURS, judged = false) {
  const random = seededRandom('ticket', ticket);
  const tested = random.shuffled(from).slice(0, 3);
  return {
    task_input: `Ticket ${ticket}, in the ${random.pick(AREAS)} module: ${tested.map(({ ask }) => ask).join(', ')}.`,
    ...(judged
      ? { expected_behavior: 'Follows the house rules.' }
      : { checks: tested.map(({ marker }) => ({ type: 'contains', value: marker })) }),
  };
}

export function sharpen(text, behaviour) {
  if (levelOf(behaviour, text) === 'sharp') return text;
  if (text.includes(behaviour.vague)) return text.replace(behaviour.vague, behaviour.sharp);
  return `${text.trimEnd()}\n${behaviour.sharp}\n`;
}

export function deleteRule(text, { vague, sharp }) {
  return text
    .split('\n')
    .filter((line) => line !== vague && line !== sharp)
    .join('\n');
}
