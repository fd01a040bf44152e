import { BEHAVIOURS, levelOf } from '../support/behaviours.ts';
import { fileWith, reference } from '../support/worlds.ts';

const isSharp = (behaviour, text) => levelOf(behaviour, text) === 'sharp';
const notes = Array.from(
  { length: 90 },
  (_, at) => `- Service ${at} listens on port ${7000 + at} and keeps its data in volume ${at * 7} of the cluster.`,
);

/** Variants of the reference world, with no target to meet. */
export const FURTHER_WORLDS = {
  'two faults in a long file': {
    ...reference,
    baseline: fileWith([
      ...notes.slice(0, 45),
      ...BEHAVIOURS.slice(0, 8).map(({ sharp }) => sharp),
      ...notes.slice(45),
    ]),
  },

  /** Behaviours come in pairs: a sharp rule for one crowds out its partner, until that has one too. Each rule dilutes the rest. */
  'rules that interact': {
    ...reference,
    chance(instructions, behaviour) {
      const partner = BEHAVIOURS[BEHAVIOURS.indexOf(behaviour) ^ 1];
      if (!isSharp(behaviour, instructions))
        return isSharp(partner, instructions) ? 0.05 : reference.chance(instructions, behaviour, '');
      return 0.95 - 0.02 * BEHAVIOURS.filter((one) => isSharp(one, instructions)).length;
    },
  },

  'judged rows, noisy scores, small gains': {
    ...reference,
    judged: true,
    judgeNoise: 0.15,
    chance: (instructions, behaviour) => ({ sharp: 0.7, vague: 0.55, none: 0.45 })[levelOf(behaviour, instructions)],
  },
};

/** The reference world, but a deleted rule leaves other words in its place, so no diff shows that it was dropped. */
export const disguisedDeletions = {
  ...reference,
  rewrite(text, shown, random) {
    const rewritten = reference.rewrite(text, shown, random);
    const gone = BEHAVIOURS.find((one) => levelOf(one, text) !== 'none' && levelOf(one, rewritten) === 'none');
    if (!gone) return rewritten;
    const kept = BEHAVIOURS.filter((one) => isSharp(one, rewritten) && one !== gone);
    const whole = kept.reduce(
      (all, one) =>
        isSharp(one, all)
          ? all
          : all.includes(one.vague)
            ? all.replace(one.vague, one.sharp)
            : `${all.trimEnd()}\n${one.sharp}\n`,
      text,
    );
    return whole.replace(gone[levelOf(gone, text)], `- Use your judgement (${BEHAVIOURS.indexOf(gone)}).`);
  },
};
