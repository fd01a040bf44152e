import { describe, expect, test } from 'vitest';
import { mergeRewrites, restoreDropped } from '../../src/engines/block-merge.ts';
import { fromBlocks, toBlocks } from '../../src/engines/blocks.ts';
import { Pool } from '../../src/engines/gepa/pool.ts';
import { readRewrite } from '../../src/engines/rewrite-reply.ts';
import { fc, forAll, textOf } from '../support/property.ts';

const OLD = '# Rules\n\n- Be brief.\n- Use pnpm.\n- Never push to main.\n\nTests live beside\nthe code.\n';
const edits = (...pairs) =>
  `<edits>\n${pairs.map(([find, replace]) => `<edit><find>${find}</find><replace>${replace}</replace></edit>`).join('\n')}\n</edits>`;

describe('a rewrite reply', () => {
  test('is read through prose and fences, with its reason', () => {
    const reply =
      'Sure.\n**Why:** firmer.\nIt is between <new_text> tags:\n<new_text>\n```markdown\nNew.\n```\n</new_text>\nBye.';
    expect(readRewrite(reply, OLD)).toEqual({ text: 'New.\n', why: 'firmer.' });
  });

  test('may be exact edits, which replace, delete and append', () => {
    const { text } = readRewrite(edits(['Be brief', 'Use $& 50 words'], ['- Use pnpm.', ''], ['', 'Last.']), OLD);
    expect(text).toBe('# Rules\n\n- Use $& 50 words.\n- Never push to main.\n\nTests live beside\nthe code.\nLast.\n');
  });

  test.each([
    edits(['Be brief', 'x'], ['absent', 'y']),
    edits(['- ', 'x']),
    '<new_text>\n# Rules\n[... rest of the file unchanged ...]\n</new_text>',
    '<new_text> </new_text>',
  ])('is not used if it does not fit: %s', (reply) => expect(readRewrite(reply, OLD)).toBeUndefined());

  test('is never used when cut off', () =>
    forAll(
      fc.constantFrom(`<new_text>\n${OLD}More.\n</new_text>`, edits(['brief', 'a'], ['pnpm', 'b'])),
      fc.nat(),
      async (reply, at) => {
        expect(readRewrite(reply.slice(0, at % reply.length), OLD)).toBeUndefined();
      },
    ));
});

describe('merging by blocks', () => {
  const markdown = textOf('- one\n', '- two.\n', '\n', '# Head\n', '```\n', 'text ', 'end.\n', '  more\n');

  test('blocks join to the text that they came from', () =>
    forAll(markdown, async (text) => expect(fromBlocks(toBlocks(text), text)).toBe(text)));

  test('changes to different rules all survive, even on neighbouring lines', () =>
    forAll(fc.array(fc.constantFrom('same', 'first', 'other'), { minLength: 1, maxLength: 12 }), async (owners) => {
      const version = (...who) =>
        `${owners.map((owner, at) => `- Rule r${at}${who.includes(owner) ? ` by ${owner}` : ''}.`).join('\n')}\n`;
      expect(mergeRewrites(version(), version('first'), version('other'))).toBe(version('first', 'other'));
    }));

  test('both additions stay, the same one only once, and a clash goes to the first', () => {
    const first = `${OLD.replace('brief', 'short')}- Same.\n- Mine.\n`;
    const other = `${OLD.replace('brief', 'terse')}- Same.\n- Yours.\n`;
    expect(mergeRewrites(OLD, first, other)).toBe(`${first}- Yours.\n`);
  });

  test('a rule that the other moved is not lost or doubled', () => {
    const moved = OLD.replace('- Be brief.\n', '').replace('main.\n', 'main.\n- Be brief.\n');
    expect(mergeRewrites(OLD, `${OLD}New.\n`, moved)).toBe(`${OLD}New.\n`);
  });

  test('a dropped rule is put back; a reworded, moved or reflowed one is not', () => {
    const sharper = OLD.replace('Use pnpm.', 'Always install with pnpm.');
    expect(restoreDropped(OLD, sharper.replace('- Never push to main.\n', ''))).toBe(sharper);
    const reshaped = '# Rules\n\n- Never push to main.\n- Be brief, and use pnpm.\n\nTests live beside the code.\n';
    expect(restoreDropped(OLD, reshaped)).toBe(reshaped);
  });
});

test('the Pareto front keeps complementary lineages, and drops what is dominated or replaced', () => {
  const member = (text, scores, ...parents) => ({
    candidate: {
      text,
      parents: parents.map(({ candidate }) => candidate),
      val: scores.map((score, key) => ({ score, task: { key } })),
    },
  });
  const seed = member('seed', [0, 0, 0, 0]);
  const [left, right] = [member('left', [1, 1, 0, 0], seed), member('right', [0, 0, 1, 0.5], seed)];
  const pool = new Pool(seed);
  for (const one of [left, right, member('weaker', [1, 0, 0, 0], seed)]) pool.add(one);
  expect([...pool.front()]).toEqual([
    [left, 2],
    [right, 2],
  ]);
  expect(pool.complementary()).toEqual({ first: left, second: right, base: seed.candidate });
  pool.add(member('both', [1, 1, 1, 0.5], left, right));
  expect([[...pool.front().keys()].length, pool.finalists()[0].text]).toEqual([1, 'both']);
});
