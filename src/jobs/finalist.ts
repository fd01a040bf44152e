import type { Budget } from '../calls/budget.ts';
import { oneLine } from '../core/text.ts';
import type { Candidate } from '../engines/candidate.ts';
import type { Proposer } from '../engines/proposer.ts';
import { type Audit, audit } from '../gates/audit.ts';
import type { RunContext } from './run.ts';

export interface Finalist {
  candidate: Candidate;
  audit: Audit;
}

const MOST_AUDITED = 3;
const NOT_AUDITED: Audit = {
  gate: { name: 'intent_audit', passed: false, detail: 'no call was left for it' },
  lost: [],
  added: [],
};

/** The best candidate that passes the audit, after one repair at most. If none does, the best one with its failed audit. */
export async function chooseFinalist(
  context: RunContext,
  proposer: Proposer,
  ranked: [Candidate, ...Candidate[]],
  budget: Budget,
): Promise<Finalist> {
  let best: Finalist | undefined;
  const audited = async (candidate: Candidate): Promise<Finalist> => {
    const finalist = { candidate, audit: await audit(context.askWithin(budget), context.target.text, candidate.text) };
    best ??= finalist;
    return finalist;
  };
  const findSound = async () => {
    for (const candidate of ranked.slice(0, MOST_AUDITED)) {
      const first = await audited(candidate);
      if (first.audit.gate.passed) return first;
      const repaired = first.audit.lost.length ? await repair(context, proposer, first) : undefined;
      const second = repaired && (await audited(repaired));
      if (second?.audit.gate.passed) return second;
    }
    return undefined;
  };
  return (await findSound()) ?? best ?? { candidate: ranked[0], audit: NOT_AUDITED };
}

async function repair(
  { target, emit }: RunContext,
  proposer: Proposer,
  { candidate, audit: { lost } }: Finalist,
): Promise<Candidate | undefined> {
  emit({ type: 'stage', text: 'Putting back what the rewrite lost' });
  const [repaired] = await proposer.propose([
    {
      role: 'mutate',
      parent: candidate,
      other: target.text,
      label: 'Put back lost rules',
      aim: `Repair. The first text is a rewrite of the second, the owner's original, and it dropped or weakened these rules:\n${lost.map((rule) => `- ${oneLine(rule, 500)}`).join('\n')}\nPut each back at full strength, in the owner's words, and take out whatever contradicts it. Change nothing else.`,
    },
  ]);
  return repaired;
}
