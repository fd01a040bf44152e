import { requestsFor } from '../../core/trial.ts';
import { measured } from '../../grading/graded.ts';
import type { Candidate } from '../candidate.ts';
import type { Search } from '../engine.ts';
import { Evidence } from './evidence.ts';
import { merge } from './merge.ts';
import { callsPerChild, race } from './race.ts';

export interface Member {
  candidate: Candidate;
  evidence: Evidence;
}

const MOST_CHILDREN = 4;
const AIMS_PER_CHILD = { least: 2, most: 4 };
/** With fewer known weaknesses than this, the parent first meets the tasks that could show more. */
const FEW_WEAKNESSES = 3;
const PROBE_TASKS = 8;

const REFLECT = `Work out why the agent failed: is a rule missing, vague, buried, or in conflict with another? Then make the smallest change that would prevent such failures. Sharpen the rule that exists before you add one, and say what to do rather than only what to avoid. Leave every other line exactly as it is: others are mending other failures, and the changes will be merged.`;

/**
 * One step up from a parent: reflect on different failures side by side, race the children, merge the winners.
 * It leaves `spare` calls unspent. Gives 'lost' if no child did better, and 'done' if there was nothing to try.
 */
export async function climb(
  search: Search,
  { candidate: parent, evidence }: Member,
  spare: number,
): Promise<Member | 'lost' | 'done'> {
  const room = () => Math.floor((search.remaining() - spare) / callsPerChild(search));
  if (evidence.weaknesses().length < FEW_WEAKNESSES) {
    const tasks = evidence.tasksInDoubt(search.random.shuffled(search.train), Math.min(PROBE_TASKS, 2 * room() - 2));
    evidence.add(measured(await search.evaluate(requestsFor(parent.text, tasks), { fresh: true })));
  }

  const groups = deal(evidence.weaknesses(), Math.min(MOST_CHILDREN, room()));
  if (!groups.length) return 'done';
  const children = await search.proposer.propose(
    groups.map((aims) => ({
      role: 'reflect',
      parent,
      aim: REFLECT,
      label: 'Reflected on failures',
      failures: evidence.failuresOf(aims),
      keepBlocks: true,
    })),
  );
  evidence.countTry(groups.flat());
  const runners = groups.flatMap((aims, at) => (children[at] ? [{ child: children[at], aims, trials: [] }] : []));
  const winners = await race(search, runners, evidence, spare);
  for (const { child } of runners.filter((runner) => !winners.includes(runner))) {
    search.proposer.rejected.push(`${child.reason} (the agent did no better)`);
  }

  let candidate: Candidate | undefined;
  const inherited = new Evidence(evidence);
  const merged = [];
  for (const winner of winners) {
    const joined = candidate ? await merge(search, parent, candidate, winner.child, spare) : winner.child;
    if (!joined) continue;
    candidate = joined;
    merged.push(winner);
  }
  inherited.fade(merged.flatMap(({ aims }) => aims));
  // A winner's trials say nothing of the demands that its siblings mended.
  for (const { trials, aims } of merged) {
    const others = merged.flatMap((winner) => (winner.aims === aims ? [] : winner.aims));
    inherited.add(trials, others);
  }
  return candidate ? { candidate, evidence: inherited } : 'lost';
}

/** Deals the demands out like cards, so that each child gets some of the worst. */
function deal(labels: string[], most: number): string[][] {
  const hands = Math.max(0, Math.min(most, Math.ceil(labels.length / AIMS_PER_CHILD.least)));
  const dealt = labels.slice(0, hands * AIMS_PER_CHILD.most);
  return Array.from({ length: hands }, (_, hand) => dealt.filter((_label, at) => at % hands === hand));
}
