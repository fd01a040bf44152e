import { isActivation, replacedBy, textsOf } from '../../core/rule.ts';
import { byteSize, oneLine } from '../../core/text.ts';
import type { Candidate } from '../../engines/engine.ts';
import { changeOf, proposer } from '../../engines/engine.ts';
import type { Audit } from '../../gates/audit.ts';
import { audit } from '../../gates/audit.ts';
import type { Surveyed } from './surveyed.ts';

export interface Finalist extends Candidate {
  audit: Audit;
}

const MOST_AUDITED = 3;

/** The best candidate that passes the audit, after one repair at most. If none does, the best one with its failed audit. */
export async function chooseFinalist(
  { context, set, gates, budgetFor }: Surveyed,
  ranked: Candidate[],
): Promise<Finalist> {
  const { target, options, emit } = context;
  const ask = context.askWithin(budgetFor('holdout'));
  const mayGo = (mended: string[]) => [
    ...textsOf(replacedBy(mended, set.rules)),
    ...(options.goal === 'shrink' ? set.deadFacts : []).map(
      (fact) => `What it says of ${fact}, which the project no longer has.`,
    ),
    ...(mended.some(isActivation)
      ? [
          'What the description in the front matter says about when the skill is used, but for what it expressly rules out.',
        ]
      : []),
  ];
  const audited = async (candidate: Candidate) => ({
    ...candidate,
    audit: await audit(ask, target.text, candidate.text, mayGo(candidate.mended)),
  });
  const repaired = async ({ text, mended, changes, audit: { lost } }: Finalist) => {
    emit({ type: 'stage', text: 'Putting back what the rewrite lost' });
    const order = { text, other: target.text, aim: repairAim(lost), room: gates.allowance - byteSize(text) };
    const rewrite = await proposer(ask, target)({ role: 'mutate', ...order });
    if (!rewrite || gates.objection(rewrite.text)) return undefined;
    return audited({ text: rewrite.text, mended, changes: [...changes, changeOf([], text, rewrite)] });
  };

  emit({ type: 'stage', text: 'Auditing the rewrite' });
  const failed: Finalist[] = [];
  for (const candidate of ranked.slice(0, MOST_AUDITED)) {
    const first = await audited(candidate);
    const last = first.audit.lost.length ? await repaired(first) : first;
    if (last?.audit.gate.passed) return last;
    failed.push(first);
  }
  return failed[0] as Finalist;
}

function repairAim(lost: string[]): string {
  const list = lost.map((rule) => `- ${oneLine(rule, 500)}`).join('\n');
  return `Repair. The first text is a rewrite of the second, the owner's original, and it dropped or weakened these rules:\n${list}\nPut each back at full strength, in the owner's words, and take out whatever contradicts it. Change nothing else.`;
}
