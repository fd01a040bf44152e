import { rankBy } from '../../core/lists.ts';
import type { Random } from '../../core/random.ts';
import type { Candidate } from '../candidate.ts';
import { lineage } from '../candidate.ts';
import { lead, valScore } from '../validation.ts';
import type { Member } from './round.ts';

/** A descendant has won races that its ancestor has not, so it gets the benefit of this many standard errors. */
const BENEFIT_OF_DOUBT = 1;

/** The candidates that have val scores. */
export class Pool {
  readonly #members: Member[];
  readonly #seed: Candidate;

  constructor(seed: Member) {
    this.#members = [seed];
    this.#seed = seed.candidate;
  }

  add(member: Member): void {
    this.#members.push(member);
  }

  has(text: string): boolean {
    return this.#members.some(({ candidate }) => candidate.text === text);
  }

  /** Those that may be better than the seed, best first. A few val tasks cannot tell; the holdout will. */
  finalists(): Candidate[] {
    const contenders = this.#contenders().map(({ candidate }) => candidate);
    const all = this.#members.map(({ candidate }) => candidate);
    const ranked = rankBy(all, (candidate) => valScore(candidate) + Number(contenders.includes(candidate)));
    return ranked.filter((candidate) => {
      const { mean, error } = lead(candidate, this.#seed);
      return candidate !== this.#seed && mean + BENEFIT_OF_DOUBT * error > 0;
    });
  }

  /** The Pareto front: contenders that are best on some val task, with the number of such tasks. */
  front(): Map<Member, number> {
    const contenders = this.#contenders();
    const scoreOn = ({ candidate }: Member, key: string) =>
      candidate.val?.find(({ task }) => task.key === key)?.score ?? 0;
    const keys = (this.#seed.val ?? []).map(({ task }) => task.key);
    const bestOn = (member: Member) =>
      keys.filter((key) => contenders.every((other) => scoreOn(other, key) <= scoreOn(member, key)));
    const wins = contenders.map((member) => ({ member, tasks: bestOn(member) }));
    const undominated = wins.filter(
      ({ tasks }) =>
        !wins.some((other) => other.tasks.length > tasks.length && tasks.every((key) => other.tasks.includes(key))),
    );
    return new Map(undominated.map(({ member, tasks }) => [member, Math.max(1, tasks.length)]));
  }

  draw(random: Random, except: Set<Member>): Member | undefined {
    const front = this.front();
    const open = [...front.keys()].filter((member) => !except.has(member));
    return open.length ? random.pick(open, (member) => front.get(member) ?? 0) : undefined;
  }

  /** Two of the front of which neither descends from the other, and the ancestor where their lines part. */
  complementary(): { first: Member; second: Member; base: Candidate } | undefined {
    const [first, ...others] = rankBy([...this.front().keys()], ({ candidate }) => valScore(candidate));
    const second =
      first &&
      others.find(({ candidate }) => !descends(candidate, first.candidate) && !descends(first.candidate, candidate));
    const base = second && lineage(first.candidate).findLast((ancestor) => descends(second.candidate, ancestor));
    return base && { first, second, base };
  }

  /** Without those that a descendant has replaced, or that fell plainly behind the best. */
  #contenders(): Member[] {
    const holdsUp = (one: Candidate, rival: Candidate) => {
      const { mean, error } = lead(one, rival);
      return mean + BENEFIT_OF_DOUBT * error >= 0;
    };
    const best = rankBy(this.#members, ({ candidate }) => valScore(candidate))[0]?.candidate ?? this.#seed;
    const sound = this.#members.filter(({ candidate }) => holdsUp(candidate, best));
    return sound.filter(({ candidate }) => !sound.some((other) => descends(other.candidate, candidate)));
  }
}

function descends(one: Candidate, ancestor: Candidate): boolean {
  return one !== ancestor && lineage(one).includes(ancestor);
}
