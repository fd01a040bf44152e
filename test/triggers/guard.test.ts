import { statSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { rollback } from '../../src/apply/apply.ts';
import { withLock } from '../../src/core/lock.ts';
import { evolve } from '../../src/jobs/evolve/evolve.ts';
import { readResult } from '../../src/jobs/result/read-result.ts';
import { listRuns } from '../../src/runs/store.ts';
import { loadTarget } from '../../src/targets/load.ts';
import { logDecision } from '../../src/triggers/log.ts';
import { simulatedTriggers } from '../support/rounds.ts';
import { GLOBAL } from '../support/sandbox.ts';
import { sandbox } from '../support/testing.ts';
import { WORLDS } from '../support/worlds.ts';

const HOPELESS = { ...WORLDS.perfect, chance: () => 0 };

async function triggersOn(world, { names = [GLOBAL], ...settings } = {}) {
  const box = await sandbox();
  const triggers = simulatedTriggers(box, {
    world,
    paths: names.map((name) => box.write(name, world.baseline)),
    ...settings,
  });
  onTestFinished(triggers.restore);
  return { box, ...triggers };
}

test('one text gets three tries, a cooldown apart; an edit or a manual run starts afresh', async () => {
  const { box, after, log, optionsFor, agent } = await triggersOn(HOPELESS);
  const ends = [];
  for (const hours of [0, 1, 6, 6, 6]) ends.push(await after(hours));
  expect(ends).toEqual(['1 rejected', '1 skipped', '1 rejected', '1 rejected', '1 skipped']);
  expect(log.filter((line) => line.includes('skipped'))).toEqual([
    expect.stringContaining('cooling down'),
    expect.stringContaining('3 unattended tries are used'),
  ]);

  box.write(GLOBAL, `${WORLDS.perfect.baseline}- Mine.\n`);
  for (const hours of [6, 6, 6]) expect(await after(hours)).toBe('1 rejected');
  expect(await after(6)).toBe('1 skipped');
  const target = loadTarget(box.path(GLOBAL));
  await evolve({ target, options: optionsFor(target), agent, emit() {} });
  expect(await after(6)).toBe('1 rejected');
});

test("the tries share the 5%, our own write sets nothing off, and growth counts from the user's text", async () => {
  const { box, after, log } = await triggersOn(WORLDS.reference);
  expect(await after(0)).toBe('1 applied');
  expect(readResult(listRuns()[0]).comparison.gain.confidence).toBeGreaterThanOrEqual(98);
  await after(7, { becauseItChanged: true });
  expect(log.at(-1)).toContain('wrote this text itself');

  await after(7);
  expect(log).toContainEqual(expect.stringContaining('try 2 of 3'));
  expect(box.read(GLOBAL).length).toBeGreaterThan(WORLDS.reference.baseline.length);
  expect(readResult(listRuns()[0]).options.unattended.growthBase).toBe(WORLDS.reference.baseline.length);
});

test('a rewrite that was rolled back does not come back, until the file is edited', async () => {
  const { box, after, log } = await triggersOn(WORLDS.reference);
  expect(await after(0)).toBe('1 applied');
  await rollback(box.path(GLOBAL));
  expect([await after(7), log.at(-1)]).toEqual(['1 skipped', expect.stringContaining('you rolled back')]);
  box.write(GLOBAL, `${WORLDS.reference.baseline}- Mine.\n`);
  expect(await after(7)).not.toBe('1 skipped');
});

test('without --apply a winner waits, and no more is spent on its target', async () => {
  const { box, after, log } = await triggersOn(WORLDS.reference, { flags: { apply: false } });
  expect([await after(0), await after(7)]).toEqual(['1 accepted', '1 skipped']);
  expect(log.at(-1)).toContain('waits for "gemini-evolve apply global/');
  expect(box.read(GLOBAL)).toBe(WORLDS.reference.baseline);
});

test('under a low daily cap, targets take turns and each stopped run goes on until it ends', async () => {
  const names = [GLOBAL, 'a/GEMINI.md', 'b/GEMINI.md'];
  const { box, after, log, busiestDay } = await triggersOn(WORLDS.reference, {
    names,
    dailyRequests: 60,
    flags: { apply: false },
  });
  for (let round = 0; round < 20; round++) await after(12);
  const turns = log.filter((line) => /starting|resuming/.test(line)).map((line) => line.split(':')[0]);
  expect(turns.slice(0, 6)).toEqual([...names, ...names].map(box.path));
  expect(listRuns().map(({ end }) => end?.outcome)).toEqual(['accepted', 'accepted', 'accepted']);
  expect(busiestDay()).toBeLessThan(60 + 8);
});

test('a stopped run of another agent is not taken up by a trigger that was installed without it', async () => {
  const { after, log, optionsFor } = await triggersOn(WORLDS.reference, { dailyRequests: 5 });
  await after(0, { optionsFor: (target) => ({ ...optionsFor(target), agentCommand: 'other' }) });
  await after(25);
  expect(log.filter((line) => /starting|resuming/.test(line))).toEqual([
    expect.stringContaining('try 1'),
    expect.stringContaining('try 2'),
  ]);
});

test('only one unattended run goes at a time', async () => {
  const { after, restore } = await triggersOn(WORLDS.perfect);
  restore();
  expect(await withLock('unattended', '', () => after(0))).toBe('skipped: another unattended run is at work');
});

test('the log has one line a decision, and stays bounded', async () => {
  const box = await sandbox();
  for (let line = 0; line < 1500; line++) logDecision('run', `first\nsecond ${'x'.repeat(900)}`);
  expect(statSync(box.path('.gemini/evolve.log')).size).toBeLessThan(520 * 1024);
  expect(
    box
      .read('.gemini/evolve.log')
      .trim()
      .split('\n')
      .filter((line) => !/^\S+Z run: first second x+$/.test(line)),
  ).toEqual([]);
});

test('a file whose rules all held costs nothing more, until it or its model changes or 30 days pass', async () => {
  const flags = {};
  const world = { ...WORLDS.reference, chance: () => 1 };
  const { box, after } = await triggersOn(world, { flags });
  expect([await after(0), await after(7), await after(24 * 28)]).toEqual(['1 unchanged', '1 skipped', '1 skipped']);
  expect([await after(48), await after(7)]).toEqual(['1 unchanged', '1 skipped']);
  flags.model = 'another';
  expect([await after(7), await after(7)]).toEqual(['1 unchanged', '1 skipped']);
  box.write(GLOBAL, `${world.baseline}- Mine.\n`);
  expect(await after(7)).toBe('1 unchanged');
  flags.goal = 'shrink';
  expect(await after(7)).not.toBe('1 skipped');
});
