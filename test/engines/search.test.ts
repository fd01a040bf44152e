import { expect, test } from 'vitest';
import { counter } from '../../src/core/lists.ts';
import { requestsFor } from '../../src/core/trial.ts';
import { gepaWith, MEND_POLICY } from '../../src/engines/gepa.ts';
import { scriptedHoldout } from '../support/gate-trials.ts';
import { between } from '../support/simulated-model.ts';

const LINES = { a: '- Maybe a.', b: '- Maybe b.', c: '- Fine c.' };

/**
 * The default search on three rules, of which the survey found `a` and `b` broken. `rewrite(rule, text, nth)` is the
 * model, and `scoreOf(rule, text)` the agent and the judge.
 */
async function searchWith(
  rewrite,
  {
    original = `${Object.values(LINES).join('\n')}\n`,
    scoreOf = firmIsKept,
    rulesOf = undefined,
    allowance = 999,
  } = {},
) {
  const names = Object.keys(LINES);
  const rules = names.map((text) => {
    const line = original.split('\n').findIndex((one) => one.includes(` ${text}.`)) + 1;
    return { text, passage: { first: line, last: line } };
  });
  const { tasks, sides, budget } = scriptedHoldout(
    9,
    (text, _, rule) => (text === 'before' ? rule === 'c' : scoreOf(rule, text)),
    {
      rulesOf: rulesOf ?? ((at) => [names[at % 3]]),
    },
  );
  const nth = counter();
  const { finalists, tried } = await gepaWith(MEND_POLICY).search({
    original,
    rules,
    allRules: rules,
    tasks,
    budget,
    allowance,
    evaluator: sides.evaluator,
    surveyed: await sides.evaluator.evaluate(requestsFor(sides.before, tasks.slice(0, 3))),
    async propose({ aim, text }) {
      const rule = between(aim, 'rules');
      return { text: rewrite(rule, text, nth(rule)) };
    },
    objection: (text) => (text.length > allowance ? 'too long' : undefined),
    onProgress() {},
  });
  return { ...finalists[0], tried: tried.map(({ leftOut }) => leftOut) };
}

const firmIsKept = (rule, text) => rule === 'c' || text.includes(`Always ${rule}`);
const firm = (rule, text) => text.replace(`Maybe ${rule}`, `Always ${rule}`);
const MENDED = '- Always a.\n- Always b.\n- Fine c.\n';

test('each broken rule gets a change of its own, and the changes are merged', async () => {
  expect(await searchWith(firm)).toMatchObject({
    text: MENDED,
    changes: [{ rules: ['a'], added: ['- Always a.'] }, { rules: ['b'] }],
  });
});

test('a wording that does not help is left out and shown, and the rule gets another try', async () => {
  const result = await searchWith((rule, text, nth) =>
    rule === 'a' && !nth ? `${text}- Please a.\n` : firm(rule, text),
  );
  expect(result).toMatchObject({ text: MENDED, tried: ['the agent kept the rule in 0 of 3 trials'] });
});

test('what a rewrite does to other rules in passing is undone', async () => {
  expect((await searchWith((rule, text) => firm(rule, text).replace('Fine c', 'Whatever'))).text).toBe(MENDED);
});

test('two changes to one passage are made one after the other, and the clash is shown', async () => {
  const result = await searchWith(firm, { original: '- Maybe a. Maybe b.\n- Fine c.\n' });
  expect(result).toMatchObject({
    text: '- Always a. Always b.\n- Fine c.\n',
    tried: [expect.stringContaining('clashed')],
  });
});

test('a change that does not fit is shown with the reason', async () => {
  const { mended, tried } = await searchWith(firm, { allowance: 33 });
  expect([mended, tried[0]]).toEqual([['a'], 'too long']);
});

test('the best wording is kept where none settles the rule but one helps much', async () => {
  const scoreOf = (rule, text) => (rule === 'a' && text.includes('Always a') ? 0.6 : firmIsKept(rule, text));
  expect((await searchWith(firm, { scoreOf })).text).toBe(MENDED);
});

test("a rule that the survey missed is mended when the search's own trials show it", async () => {
  const scoreOf = (rule, text) => text.includes(`Always ${rule}`);
  const rewrite = (rule, text) => firm(rule, text).replace(`Fine ${rule}`, `Always ${rule}`);
  expect(
    (await searchWith(rewrite, { scoreOf, rulesOf: (at) => [['a'], ['b'], ['c']][at] ?? ['a', 'b', 'c'] })).mended,
  ).toEqual(['a', 'b', 'c']);
});
