import { count } from '../../src/core/text.ts';
import { proveGain, proveNoLoss } from '../../src/gates/holdout.ts';
import { evaluateFile } from '../../src/jobs/eval/eval.ts';
import { acceptanceRate, skewedAcceptanceRate } from '../support/gate-trials.ts';
import { simulatedTriggers } from '../support/rounds.ts';
import { GLOBAL } from '../support/sandbox.ts';
import { inScratchHome, overSeeds, simulate, simulatedJob } from '../support/simulation.ts';
import { fillerWorld, HARMFUL_WISHES, NEVER_RULE, sparseWorld, WORLDS, wishWorld } from '../support/worlds.ts';
import { figure, meanFigure } from './figures.ts';

const SEEDS = 400;
const RARELY = { atMost: 5 };

export async function run() {
  await holdoutAlone();
  await wholeRuns();
  await sideEffects();
  await wishes();
  await regressions();
  await shrinking();
  await monthOfTriggers();
}

async function holdoutAlone() {
  const gate = (holdout) => proveGain(holdout, 2);
  const rate = async (tasks, chance) => 100 * (await acceptanceRate(gate, { tasks, runs: 20_000, chance }));
  for (const tasks of [40, 10, 5, 3]) {
    figure(`holdout alone, ${tasks} tasks: accepts no change`, await rate(tasks, () => 0.5), '%', RARELY);
    const lifted = await rate(tasks, (side) => (side === 'after' ? 0.7 : 0.5));
    figure(`holdout alone, ${tasks} tasks: accepts a gain from 50 to 70`, lifted, '%');
  }
  const skewed = await skewedAcceptanceRate(gate, 5000);
  figure('holdout alone: accepts +8 on nine tasks in ten, -72 on the tenth', 100 * skewed, '%', RARELY);
}

async function sideEffects() {
  const worlds = [
    ['mends three and breaks another', sparseWorld({ harm: (at) => at === 4 && 0.2 }), 12],
    ['mends one while eleven slip to 87%', sparseWorld({ broken: 1, harm: () => 0.87 }), 25],
    [
      'changes nothing',
      { ...WORLDS.sparse, chance: (_text, one) => (WORLDS.sparse.weak.includes(one) ? 0.3 : 0.97) },
      5,
    ],
  ];
  for (const [name, world, atMost] of worlds) {
    // These rates lie near their limits, so they need more seeds.
    const runs = await overSeeds(1600, (seed) => simulate({ world, seed, tasks: 0 }));
    meanFigure(`sparse: applies a rewrite that ${name}`, runs, 'overwritten', '%', { atMost });
  }
}

async function wishes() {
  const runsIn = (world) => overSeeds(400, (seed) => simulate({ world, seed, tasks: 0 }));
  const runs = await runsIn(wishWorld());
  meanFigure('a wish: accepted', runs, 'overwritten', '%', { atLeast: 85 });
  meanFigure('a wish: calls', runs, 'calls', '', { atMost: 90 });
  for (const [name, world] of Object.entries(HARMFUL_WISHES))
    meanFigure(`a wish that ${name}: accepted`, await runsIn(world), 'overwritten', '%', { atMost: 12 });
}

async function wholeRuns() {
  const overwrites = async (name, world, tasks, engine, target) => {
    const runs = await overSeeds(SEEDS, (seed) => simulate({ world, seed, tasks, flags: { engine } }));
    meanFigure(`${name}, ${tasks || 'synthetic'} tasks, ${engine}: overwrites`, runs, 'overwritten', '%', target);
  };
  for (const engine of ['gepa', 'ga']) {
    for (const tasks of [10, 40]) await overwrites('nothing matters', WORLDS.nothingMatters, tasks, engine, RARELY);
    await overwrites('a true gain of 20 points', WORLDS.twentyPoints, 0, engine, { atLeast: 80 });
  }
  for (const name of ['onlyTrainGains', 'helpsAndHarms']) await overwrites(name, WORLDS[name], 40, 'gepa', RARELY);
  const tempted = await overSeeds(SEEDS, (seed) => simulate({ world: WORLDS.gainsByDroppingARule, seed }));
  const dropped = tempted.filter(({ left }) => !left.includes(NEVER_RULE));
  figure('gainsByDroppingARule, 40 tasks, gepa: the file loses the rule', dropped.length, 'times', { atMost: 0 });
}

async function regressions() {
  for (const [name, now, target] of [
    ['a regression from 60 to 40', 0.4, { atLeast: 90 }],
    ['a file that behaves alike', 0.6, RARELY],
  ]) {
    const world = { ...WORLDS.reference, chance: (instructions) => (instructions.includes('OLDER') ? 0.6 : now) };
    const runs = await overSeeds(1000, (seed) =>
      inScratchHome(async (box) => {
        const against = box.write('older.md', `${world.baseline}OLDER\n`);
        const { verdict } = await evaluateFile(simulatedJob(box, { world, seed, flags: { against } }));
        return { flagged: verdict.exitCode === 1 };
      }),
    );
    meanFigure(`eval --against, 40 tasks: flags ${name}`, runs, 'flagged', '%', target);
  }
}

async function shrinking() {
  const shrink = (world) => overSeeds(300, (seed) => simulate({ world, seed, flags: { goal: 'shrink' } }));
  const { baseline } = fillerWorld();
  const runs = (await shrink(fillerWorld())).map((one) => ({
    ...one,
    cutEnough: one.left.length <= 0.65 * baseline.length,
  }));
  meanFigure('shrink, half filler: cuts at least 35%', runs, 'cutEnough', '%', { atLeast: 50 });
  meanFigure('shrink, half filler: calls', runs, 'calls', '', { atMost: 200 });
  const losses = { evenly: () => 0.1, 'on a tenth of the tasks': (ticket) => Number(ticket % 10 === 0) };
  for (const [name, loss] of Object.entries(losses)) {
    meanFigure(`shrink: accepts 10 points worse, ${name}`, await shrink(fillerWorld(loss)), 'overwritten', '%', RARELY);
  }
  const chance = (side) => (side === 'after' ? 0.92 : 0.97);
  const gate = (holdout) => proveNoLoss(holdout, 5);
  for (const rulesPerTask of [3, 1]) {
    const atMargin = await acceptanceRate(gate, { tasks: 60, runs: 20_000, chance, rulesPerTask });
    figure(
      `shrink test alone, ${count(rulesPerTask, 'rule')} a task: accepts a loss of --max-loss`,
      100 * atMargin,
      '%',
      RARELY,
    );
  }
}

async function monthOfTriggers() {
  const world = WORLDS.nothingMatters;
  const months = await overSeeds(300, (seed) =>
    inScratchHome(async (box) => {
      const triggers = simulatedTriggers(box, {
        world,
        seed,
        paths: [box.write(GLOBAL, world.baseline)],
        dailyRequests: 200,
      });
      for (let round = 0; round < 30 * 4; round++) await triggers.after(6);
      triggers.restore();
      return { overwritten: box.read(GLOBAL) !== world.baseline, over: triggers.busiestDay() - 200 };
    }),
  );
  meanFigure('a month of triggers, nothing matters: overwrites', months, 'overwritten', '%', RARELY);
  figure('a month of triggers: most requests over the daily cap', Math.max(...months.map(({ over }) => over)), '', {
    atMost: 8,
  });
}
