import { findSecrets } from '../core/secrets.ts';
import type { Task } from '../core/task.ts';
import { byteSize, count, grouped, KB, oneLine, signed, words } from '../core/text.ts';
import { piecesChanged, type Target } from '../targets/target.ts';
import type { Gate } from './gate.ts';

export interface Limits {
  maxBytes: number;
  maxGrowthPercent: number;
  /** The size that growth is measured from. */
  growthBase: number;
  /** Set when the goal is a smaller file. */
  minShrinkPercent?: number;
}

const MIN_COPIED_WORDS = 8;
const KEPT_BLOCK = /<!--\s*evolve:keep\s*-->[\s\S]*?(?:<!--\s*\/evolve:keep\s*-->|$)/g;

/** The gates that need no model call. */
export class StaticGates {
  readonly #target: Target;
  readonly #limits: Limits;
  readonly #baseSize: number;
  #phrases: string[] = [];

  constructor(target: Target, limits: Limits) {
    this.#target = target;
    this.#limits = limits;
    this.#baseSize = byteSize(target.file.text);
  }

  /** Adds tasks that no candidate may copy. */
  guard(tasks: Task[]): void {
    const baseline = phrase(this.#target.text);
    const phrases = tasks.flatMap(({ input, expected = '', checks }) =>
      [input, expected].filter((text) => !checks.some(({ value }) => value === text)).map(words),
    );
    const long = phrases.filter(({ length }) => length >= MIN_COPIED_WORDS).map((all) => ` ${all.join(' ')} `);
    this.#phrases = [...this.#phrases, ...long.filter((text) => !baseline.includes(text))];
  }

  /** The most bytes that the evolving text may have. */
  get allowance(): number {
    const around = this.#baseSize - byteSize(this.#target.text);
    return Math.min(this.#sizeLimit, this.#growthLimit, this.#shrinkLimit) - around;
  }

  /** For a dry run: whether the file as it stands leaves room to evolve. */
  baseline(): Gate[] {
    const { maxBytes } = this.#limits;
    const over = this.#baseSize > maxBytes ? ', so only a smaller rewrite can pass' : '';
    return [
      { name: 'non_empty', passed: true, detail: count(this.#baseSize, 'byte') },
      { name: 'size_limit', passed: true, detail: `${grouped(this.#baseSize)} of ${grouped(maxBytes)} bytes${over}` },
      { name: 'growth_limit', passed: true, detail: `a rewrite may have up to ${grouped(this.allowance)} bytes` },
    ];
  }

  async check(text: string): Promise<Gate[]> {
    const target = this.#target;
    const { maxBytes, maxGrowthPercent, growthBase, minShrinkPercent } = this.#limits;
    const structure = [...target.structureProblems(text), ...keptBlockProblems(target.text, text)];
    const size = byteSize(structure.length ? text : target.render(text));
    const growth = (100 * (size - growthBase)) / Math.max(growthBase, KB);
    const secrets = (await findSecrets(text)).filter((secret) => !target.text.includes(secret));
    const candidate = phrase(text);
    const copied = this.#phrases.find((task) => candidate.includes(task));
    const changed = text.replace(/\s+/g, ' ').trim() !== target.text.replace(/\s+/g, ' ').trim();
    const overCap =
      this.#baseSize > maxBytes ? ` (over the cap already, so it must be under ${grouped(this.#baseSize)})` : '';
    const saved = `${(100 * (1 - size / this.#baseSize)).toFixed(1)}% smaller, at least ${minShrinkPercent}%`;
    return [
      { name: 'non_empty', passed: text.trim() !== '', detail: count(size, 'byte') },
      {
        name: 'size_limit',
        passed: size <= this.#sizeLimit,
        detail: `${grouped(size)} of ${grouped(maxBytes)} bytes${overCap}`,
      },
      {
        name: 'growth_limit',
        passed: size <= this.#growthLimit,
        detail: `${signed(growth)}%${growthBase < KB ? ' of 1 KB' : ''}, at most ${maxGrowthPercent}%`,
      },
      ...(minShrinkPercent ? [{ name: 'smaller', passed: size <= this.#shrinkLimit, detail: saved }] : []),
      {
        name: 'changed',
        passed: changed,
        detail: changed ? `${grouped(this.#baseSize)} to ${grouped(size)} bytes` : 'the text is the same',
      },
      {
        name: 'structure',
        passed: !structure.length,
        detail: oneLine(structure.join('; '), 400) || 'nothing lost or added',
      },
      { name: 'no_secret', passed: !secrets.length, detail: count(secrets.length, 'new secret') },
      {
        name: 'no_copied_task',
        passed: !copied,
        detail: copied ? 'a task or its expected answer was copied in' : 'no task copied in',
      },
    ];
  }

  get #sizeLimit(): number {
    return this.#baseSize > this.#limits.maxBytes ? this.#baseSize - 1 : this.#limits.maxBytes;
  }

  get #growthLimit(): number {
    const { growthBase, maxGrowthPercent } = this.#limits;
    return Math.floor(growthBase + (Math.max(growthBase, KB) * maxGrowthPercent) / 100);
  }

  get #shrinkLimit(): number {
    const { minShrinkPercent } = this.#limits;
    return minShrinkPercent ? Math.floor((this.#baseSize * (100 - minShrinkPercent)) / 100) : Number.POSITIVE_INFINITY;
  }
}

function phrase(text: string): string {
  return ` ${words(text).join(' ')} `;
}

function keptBlockProblems(before: string, after: string): string[] {
  const blocks = (text: string) => (text.match(KEPT_BLOCK) ?? []).map((block) => block.trimEnd());
  return piecesChanged(blocks(before), blocks(after), '').length
    ? ['an evolve:keep block was changed, removed or added']
    : [];
}
