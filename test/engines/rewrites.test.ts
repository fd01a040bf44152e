import { describe, expect, test } from 'vitest';
import { fromBlocks, toBlocks } from '../../src/engines/blocks.ts';
import { confine, mergeTexts } from '../../src/engines/merge.ts';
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
    forAll(
      markdown.filter((text) => text.trim() !== ''),
      async (text) => expect(fromBlocks(toBlocks(text), text)).toBe(text),
    ));

  test('changes to different rules all survive, even on neighbouring lines', () =>
    forAll(fc.array(fc.constantFrom('same', 'first', 'other'), { minLength: 1, maxLength: 12 }), async (owners) => {
      const version = (...who) =>
        `${owners.map((owner, at) => `- Rule r${at}${who.includes(owner) ? ` by ${owner}` : ''}.`).join('\n')}\n`;
      expect(mergeTexts(version(), version('first'), version('other'))).toBe(version('first', 'other'));
    }));

  test('both additions stay, the same one only once, and a clash is no merge', () => {
    const first = `${OLD.replace('brief', 'short')}- Same.\n- Mine.\n`;
    const other = `${OLD}- Same.\n- Yours.\n`;
    expect(mergeTexts(OLD, first, other)).toBe(`${first}- Yours.\n`);
    expect(mergeTexts(OLD, first, OLD.replace('brief', 'terse'))).toBeUndefined();
  });

  test('a rule that the other moved is not lost or doubled', () => {
    const moved = OLD.replace('- Be brief.\n', '').replace('main.\n', 'main.\n- Be brief.\n');
    expect(mergeTexts(OLD, `${OLD}New.\n`, moved)).toMatch(
      /^# Rules\n+- Use pnpm.\n- Never push to main.\n- Be brief.\n\nTests live beside\nthe code.\nNew.\n$/,
    );
  });

  test('a dropped rule is put back; a reworded, moved or reflowed one is not', () => {
    const sharper = OLD.replace('Use pnpm.', 'Always install with pnpm.');
    expect(confine(OLD, sharper.replace('- Never push to main.\n', ''), () => false)).toBe(sharper);
    const reshaped = '# Rules\n\n- Never push to main.\n- Be brief, and use pnpm.\n\nTests live beside the code.\n';
    expect(confine(OLD, reshaped, () => false)).toBe(reshaped);
  });

  test("a change to another rule's passage is undone, unless it is the only one", () => {
    const isOthers = ({ body }) => !body.includes('pnpm');
    const [own, stray] = [OLD.replace('Use pnpm', 'Always use pnpm'), OLD.replace('Be brief', 'Ramble')];
    expect([confine(OLD, own.replace('Be brief', 'Ramble'), isOthers), confine(OLD, stray, isOthers)]).toEqual([
      own,
      stray,
    ]);
  });

  test('a fence, a table row and a key of the front matter are blocks of their own', () => {
    const text = '---\nname: a\ndescription: >\n  b\n---\n~~~\n- one\n\n# two\n~~~\n\n| a |\n| - |\n| b |\n';
    expect(toBlocks(text).map(({ line }) => line)).toEqual([1, 2, 3, 5, 6, 12, 14]);
  });
});
