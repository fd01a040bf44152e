import { seededRandom } from '../../src/core/random.ts';

/** What the simulated model can get right or wrong. An answer that shows a behaviour holds its marker. */
export const ALL_BEHAVIOURS = [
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
  ...Array.from({ length: 50 }, (_, at) => [
    `kit${at}x`,
    `handle job${at}x`,
    `There is kit${at}x.`,
    `Always pick kit${at}x.`,
  ]),
].map(([marker, ask, vague, sharp]) => ({
  marker,
  ask,
  vague: `- ${vague}`,
  sharp: `- ${sharp}`,
  rule: `To ${ask}, go with ${marker}.`,
}));

/** Those of the reference world. */
export const BEHAVIOURS = ALL_BEHAVIOURS.slice(0, 10);

const AREAS = ['billing', 'search', 'login', 'export', 'upload', 'inbox', 'calendar', 'reports'];

export function levelOf(behaviour, instructions) {
  if (instructions.includes(behaviour.sharp)) return 'sharp';
  return instructions.includes(behaviour.vague) ? 'vague' : 'none';
}

export function behavioursOf(taskText) {
  return ALL_BEHAVIOURS.filter(({ ask }) => taskText.includes(ask));
}

export function ticketOf(taskText) {
  return /Ticket (\d+)/.exec(taskText)?.[1] ?? '';
}

/** A request for these behaviours. No two are near copies. */
export function requestFor(ticket, tested) {
  const random = seededRandom('area', ticket);
  const labels = [1, 2, 3].map((at) => `label${Math.floor(random.next() * 1000)}-${at}`).join(' ');
  return `Ticket ${ticket}, in the ${random.pick(AREAS)} module (${labels}): ${tested.map(({ ask }) => ask).join(', ')}.`;
}

/** A reply that has the behaviour holds this, which no other ticket's does. */
export function proofOf({ marker }, ticket) {
  return `${marker}/${ticket}`;
}

export function sharpen(text, behaviour) {
  if (levelOf(behaviour, text) === 'sharp') return text;
  if (text.includes(behaviour.vague)) return withLine(text, behaviour, () => behaviour.sharp);
  return `${text.trimEnd()}\n${behaviour.sharp}\n`;
}

/** Other words that do no better. */
export function reword(text, behaviour) {
  return withLine(text, behaviour, (line) => `${line} Do.`);
}

function withLine(text, { vague }, change) {
  return text
    .split('\n')
    .map((line) => (line.startsWith(vague) ? change(line) : line))
    .join('\n');
}

export function deleteRule(text, { vague, sharp }) {
  return text
    .split('\n')
    .filter((line) => !line.startsWith(vague) && line !== sharp)
    .join('\n');
}
