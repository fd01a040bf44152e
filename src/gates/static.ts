import { codeSpans } from '../core/markdown.ts';
import type { Rule } from '../core/rule.ts';
import { findSecrets } from '../core/secrets.ts';
import type { Task } from '../core/task.ts';
import { byteSize, CONTROL_CHARACTERS, count, grouped, KB, oneLine, signed } from '../core/text.ts';
import { firstNamed, phrasesOf, words } from '../core/words.ts';
import { piecesChanged, type Target } from '../targets/target.ts';
import type { Gate } from './gate.ts';

export interface Limits {
  maxBytes: number;
  maxGrowthPercent: number;
  /** The size that growth is measured from. */
  growthBase: number;
  /** What wishes and lessons add to the growth allowance. */
  extraBytes?: number;
  /** Set when the goal is a smaller file. */
  minShrinkPercent?: number;
  /** What a smaller file need not keep. */
  deadFacts?: string[];
}

/** So many words in a row are a copy. An expected answer often states the very rule that is wanted, and gets more room. */
const COPIED_WORDS = { task: 8, expected: 12 };
const KEPT_BLOCK = /<!--\s*evolve:keep\s*-->[\s\S]*?(?:<!--\s*\/evolve:keep\s*-->|$)/g;

/** The gates that need no model call. */
export class StaticGates {
  readonly #target: Target;
  readonly #limits: Limits;
  readonly #baseSize: number;
  /** Runs of words that only a task has. */
  readonly #phrases = new Set<string>();

  constructor(target: Target, limits: Limits) {
    this.#target = target;
    this.#limits = limits;
    this.#baseSize = byteSize(target.file.text);
  }

  /** Adds tasks that no candidate may copy. */
  guard(tasks: Task[], rules: Rule[] = []): void {
    // The words of a rule are no copy, wherever else they stand.
    const stated = [this.#target.text, ...rules.flatMap(({ text, wish }) => [text, wish?.words ?? ''])];
    const baseline = ` ${stated.map((text) => words(text).join(' ')).join(' | ')} `;
    for (const task of tasks) {
      const allowed = `${baseline}${task.checks.map(({ value = '' }) => words(value).join(' ')).join(' | ')} `;
      const said = [task.input, ...(task.history ?? []).map(({ content }) => content)];
      const expected = words(task.expected ?? '');
      const length = Math.max(COPIED_WORDS.task, Math.min(expected.length, COPIED_WORDS.expected));
      for (const phrase of [
        ...said.flatMap((text) => phrasesOf(words(text), COPIED_WORDS.task)),
        ...phrasesOf(expected, length),
      ])
        if (!allowed.includes(` ${phrase} `)) this.#phrases.add(phrase);
    }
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

  check(text: string): Gate[] {
    const target = this.#target;
    const { maxBytes, maxGrowthPercent, growthBase, extraBytes, minShrinkPercent } = this.#limits;
    const structure = [
      ...target.structureProblems(text),
      ...keptBlockProblems(target.text, text),
      ...controlProblems(target.text, text),
      ...(minShrinkPercent ? codeProblems(target.text, text, this.#limits.deadFacts) : []),
    ];
    const size = byteSize(structure.length ? text : target.render(text));
    const growth = (100 * (size - growthBase)) / Math.max(growthBase, KB);
    const secrets = findSecrets(text).filter((secret) => !target.text.includes(secret));
    const copied = this.#copiesTask(text);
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
        detail: `${signed(growth)}%${growthBase < KB ? ' of 1 KB' : ''}, at most ${maxGrowthPercent}%${extraBytes ? ` and ${grouped(extraBytes)} bytes for new rules` : ''}`,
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

  /** Why a text fails, if it does. */
  readonly objection = (text: string): string | undefined => {
    const failed = this.check(text).find(({ passed }) => !passed);
    return failed && `it failed the ${failed.name} gate: ${failed.detail}`;
  };

  #copiesTask(text: string): boolean {
    const all = words(text);
    for (let length = COPIED_WORDS.task; length <= COPIED_WORDS.expected; length++)
      if (phrasesOf(all, length).some((phrase) => this.#phrases.has(phrase))) return true;
    return false;
  }

  get #sizeLimit(): number {
    return this.#baseSize > this.#limits.maxBytes ? this.#baseSize - 1 : this.#limits.maxBytes;
  }

  get #growthLimit(): number {
    const { growthBase, maxGrowthPercent, extraBytes = 0 } = this.#limits;
    return Math.floor(growthBase + extraBytes + (Math.max(growthBase, KB) * maxGrowthPercent) / 100);
  }

  get #shrinkLimit(): number {
    const { minShrinkPercent } = this.#limits;
    return minShrinkPercent ? Math.floor((this.#baseSize * (100 - minShrinkPercent)) / 100) : Number.POSITIVE_INFINITY;
  }
}

/** A shorter text is tempted to fold two names into one that does not exist. */
function codeProblems(before: string, after: string, deadFacts: string[] = []): string[] {
  const flat = after.replace(/\s+/g, ' ');
  const lost = codeSpans(before).filter(
    ({ code }) =>
      !firstNamed(code, deadFacts) &&
      ![`\`${code}\``, `\` ${code} \``].some((span) => flat.includes(span.replace(/\s+/g, ' '))),
  );
  return [...new Set(lost.map(({ code }) => `\`${code}\` is gone or changed`))];
}

function controlProblems(before: string, after: string): string[] {
  const countIn = (text: string) => text.match(CONTROL_CHARACTERS)?.length ?? 0;
  return countIn(after) > countIn(before) || !after.isWellFormed() ? ['a control character was added'] : [];
}

function keptBlockProblems(before: string, after: string): string[] {
  const blocks = (text: string) => (text.match(KEPT_BLOCK) ?? []).map((block) => block.trimEnd());
  return piecesChanged(blocks(before), blocks(after), '').length
    ? ['an evolve:keep block was changed, removed or added']
    : [];
}
