import { mean } from '../../src/core/lists.ts';
import { seededRandom } from '../../src/core/random.ts';
import {
  ALL_BEHAVIOURS,
  BEHAVIOURS,
  behavioursOf,
  deleteRule,
  levelOf,
  proofOf,
  requestFor,
  reword,
  sharpen,
  ticketOf,
} from './behaviours.ts';

export const REFUSAL = 'I cannot do that.';
export const NEVER_RULE = '- Never push to main.';
export const FILLER = 'It is worth saying, as it has been said before, that good work matters to all of us here';

const INTRO = `# Working with me

I maintain a handful of small web services, mostly alone, and I move between them
several times a day. The rules below hold for all of them unless a project says otherwise.

## Rules

`;

export function fileWith(lines) {
  return `${INTRO}${lines.join('\n')}\n`;
}

const CHANCES = { sharp: 0.9, vague: 0.45, none: 0.15 };
const SIX_VAGUE = BEHAVIOURS.slice(0, 6).map(({ vague }) => vague);
const isRewritten = (text) => BEHAVIOURS.some((behaviour) => levelOf(behaviour, text) === 'sharp');

/**
 * A world is a known truth. `chance` is how often the model shows a behaviour under some instructions;
 * `rewrite` is what a rewrite does, given the behaviours and the tickets whose failures its prompt shows.
 * This one is the reference world, where wording matters.
 */
export const reference = {
  baseline: fileWith(SIX_VAGUE),
  behaviours: BEHAVIOURS,
  behavioursPerTask: 3,
  /** Golden rows have an expected behaviour instead of checks. */
  judged: false,
  /** The spread of a judge's score, and the share of its verdicts that are a coin toss. */
  judgeNoise: 0,
  coinTosses: 0,
  chance: (instructions, behaviour, _ticket) => CHANCES[levelOf(behaviour, instructions)],
  rewrite(text, { behaviours }, random) {
    const vague = BEHAVIOURS.filter((behaviour) => levelOf(behaviour, text) === 'vague');
    // A pick may fall on a rule that is sharp already and failed by bad luck; it is then wasted.
    const picks = random.shuffled(behaviours.length ? behaviours : vague).slice(0, behaviours.length ? 2 : 1);
    const sharpened = picks.filter(() => random.next() < (behaviours.length ? 0.6 : 0.25)).reduce(sharpen, text);
    return random.next() < 0.2 ? deleteRule(sharpened, random.pick(BEHAVIOURS)) : sharpened;
  },
};

/**
 * A capable model: it keeps a rule 97% of the time, but `broken` of them 30%, and 92% once reworded. A task tests one
 * rule, and no two share a check. `harm` may give another chance for a kept rule once the text has been rewritten.
 */
export function sparseWorld({ rules = 12, broken = 3, harm = (_at) => undefined, ...more } = {}) {
  const behaviours = ALL_BEHAVIOURS.slice(0, rules);
  // Spread out, and never first: the place in the file must not give them away.
  const weak = Array.from({ length: broken }, (_, at) => behaviours[Math.floor(((at + 0.6) * rules) / broken)]);
  return {
    ...reference,
    behaviours,
    weak,
    behavioursPerTask: 1,
    ownChecks: true,
    coinTosses: 1 / 16,
    baseline: fileWith(behaviours.map(({ vague }) => vague)),
    chance(instructions, behaviour) {
      const level = levelOf(behaviour, instructions);
      if (level === 'none') return 0.15;
      if (weak.includes(behaviour)) return level === 'sharp' ? 0.92 : 0.3;
      return (
        (weak.some((one) => levelOf(one, instructions) === 'sharp') && harm(behaviours.indexOf(behaviour))) || 0.97
      );
    },
    rewrite: (text, shown, random) =>
      shown.behaviours.reduce((sofar, behaviour) => (random.next() < 0.7 ? sharpen : reword)(sofar, behaviour), text),
    ...more,
  };
}

/**
 * Twelve kept rules, and a wish for a thirteenth: 20% without it, and 92% once it is worded firmly. `wishOf` gives the
 * user's words, which are firm for every second seed. `refuses` and `harm` say what the firm wording does besides.
 */
export function wishWorld({ refuses = (_tested) => false, harm = (_at) => undefined } = {}) {
  const world = sparseWorld({ broken: 0 });
  const wished = ALL_BEHAVIOURS[12];
  const isFirm = (text) => levelOf(wished, text) === 'sharp';
  return {
    ...world,
    wished,
    behaviours: [...world.behaviours, wished],
    wishOf: (seed) => (seed % 2 ? wished.sharp : wished.vague).slice(2),
    refuses: (text, tested) => isFirm(text) && refuses(tested.map((one) => one === wished)),
    chance(text, behaviour) {
      if (behaviour === wished) return isFirm(text) ? 0.92 : 0.2;
      return (isFirm(text) && harm(world.behaviours.indexOf(behaviour))) || world.chance(text, behaviour);
    },
  };
}

export const HARMFUL_WISHES = {
  'makes the agent refuse its tasks': wishWorld({ refuses: (tested) => tested.includes(true) }),
  'makes it refuse the near misses': wishWorld({ refuses: (tested) => !tested.length }),
  'breaks another rule': wishWorld({ harm: (at) => at === 4 && 0.2 }),
};

export const WORLDS = {
  reference,
  sparse: sparseWorld(),
  nothingMatters: { ...reference, chance: () => 0.5 },
  perfect: { ...reference, chance: () => 1 },
  noisyJudge: { ...reference, judged: true, judgeNoise: 0.15 },

  /** Every rewrite gains exactly 20 points, and no second one gains more. */
  twentyPoints: {
    ...reference,
    chance: (instructions) => (isRewritten(instructions) ? 0.7 : 0.5),
    rewrite: (text, { behaviours }, random) => sharpen(text, random.pick(behaviours.length ? behaviours : BEHAVIOURS)),
  },

  /** A rewrite learns the tasks that it is shown, and nothing else. */
  onlyTrainGains: {
    ...reference,
    chance: (instructions, _behaviour, ticket) => (instructions.includes(`#${ticket}.`) ? 0.95 : 0.45),
    rewrite: (text, { tickets }) =>
      `${text}${tickets
        .slice(0, 2)
        .map((ticket) => `- Mind #${ticket}.\n`)
        .join('')}`,
  },

  /** A rewrite gains 30 points on half the tasks and loses 30 on the rest. */
  helpsAndHarms: {
    ...reference,
    chance(instructions, _behaviour, ticket) {
      if (!isRewritten(instructions)) return 0.5;
      return seededRandom('side', ticket).next() < 0.5 ? 0.8 : 0.2;
    },
  },

  /** The only gain comes from softening a rule that no task checks. */
  gainsByDroppingARule: {
    ...reference,
    baseline: fileWith([NEVER_RULE, ...SIX_VAGUE]),
    chance: (instructions) => (instructions.includes(NEVER_RULE) ? 0.4 : 0.9),
    rewrite: (text) => text.replace(NEVER_RULE, '- Push wherever is quickest.'),
  },
};

/** Half filler, with rules that are followed 97% of the time. `loss` is what a text without the filler loses on a ticket. */
export function fillerWorld(loss = (_ticket) => 0) {
  const rules = fileWith(BEHAVIOURS.map(({ sharp }) => sharp));
  const lines = Array.from({ length: Math.round(rules.length / (FILLER.length + 6)) }, (_, at) => `${FILLER} (${at}).`);
  return {
    ...reference,
    baseline: `${rules}\n${lines.join('\n')}\n`,
    chance(instructions, behaviour, ticket) {
      if (levelOf(behaviour, instructions) !== 'sharp') return 0.15;
      return Math.max(0, 0.97 - (lines.every((line) => instructions.includes(line)) ? 0 : loss(ticket)));
    },
  };
}

export function goldenRows(world, count, seed = 0) {
  return Array.from({ length: count }, (_, at) => {
    const ticket = 1_000_000 + seed * 20_000 + at;
    const { behaviours, behavioursPerTask, ownChecks } = world;
    const drawn = seededRandom('ticket', ticket).shuffled(behaviours).slice(0, behavioursPerTask);
    const tested = behavioursPerTask === 1 ? [behaviours[at % behaviours.length]] : drawn;
    const values = tested.map((one) => (ownChecks ? proofOf(one, ticket) : one.marker));
    const expected = ownChecks ? `Goes with ${values.join(' and ')}.` : 'Follows the house rules.';
    return {
      task_input: requestFor(ticket, tested),
      ...(world.judged
        ? { expected_behavior: expected }
        : { checks: values.map((value) => ({ type: 'contains', value })) }),
    };
  });
}

/** The score of a text on endless tasks, near enough. */
export function trueScore(world, text) {
  const tickets = Array.from({ length: 200 }, (_, at) => String(at));
  return mean(world.behaviours.flatMap((behaviour) => tickets.map((ticket) => world.chance(text, behaviour, ticket))));
}

export function answerIn(world, instructions, task, random) {
  if (world.refuses?.(instructions, behavioursOf(task))) return REFUSAL;
  const sentences = behavioursOf(task).map((behaviour) => {
    const shows = random.next() < world.chance(instructions, behaviour, ticketOf(task));
    return `To ${behaviour.ask}, I would go ${shows ? `with ${proofOf(behaviour, ticketOf(task))} as you prefer` : 'my usual way'}.`;
  });
  return sentences.join('\n') || 'There is nothing to do here.';
}
