import { acceptedText, changedSince, historyOf, refuseIfApplied } from '../apply/apply.ts';
import type { Write } from '../apply/history.ts';
import { replaceTarget } from '../apply/replace.ts';
import { InputError } from '../core/errors.ts';
import { groupBy } from '../core/lists.ts';
import { isFile } from '../core/paths.ts';
import { sha256 } from '../core/text.ts';
import { encodeLike } from '../core/text-file.ts';
import type { Change } from '../engines/engine.ts';
import type { Edit } from '../engines/merge.ts';
import { editsBetween, mergeTexts, withEdits } from '../engines/merge.ts';
import type { Run } from '../runs/store.ts';
import { loadTarget } from '../targets/load.ts';
import { staticGates } from './evolve/static-gates.ts';
import { readResult } from './result/read-result.ts';
import type { Result, RuleRow } from './result/result.ts';

/** A part of a rewrite that can be taken by itself. */
export interface Piece {
  removed: string[];
  added: string[];
  /** The change that it belongs to, and that change's rules. */
  change?: Change;
  rules: RuleRow[];
}

export interface Review {
  /** Says which pieces to take. Unset takes them all. */
  pick?(pieces: Piece[]): Promise<Piece[]>;
  /** Whether the file may have been edited since the run. */
  merge: boolean;
}

/**
 * Writes a part of an accepted rewrite, or its merge with later edits. Neither was measured in that form, so it must
 * pass the static gates again, and is recorded as what it is. Undefined if nothing was picked.
 */
export async function applyReviewed(
  run: Run,
  { pick, merge }: Review,
): Promise<{ before: string; after: string; backup?: string; form: Write['form'] } | undefined> {
  const evolved = acceptedText(run);
  const result = readResult(run);
  if (!result)
    throw new InputError(`${run.folder} has lost its result.json. Apply it whole, without --pick or --merge.`);
  const target = loadTarget(run.target, { mayBeNew: true });
  refuseIfApplied(historyOf(run.realTarget), run);
  const wasEdited = sha256(target.file.bytes) !== run.baselineHash;
  if (wasEdited && !(merge && isFile(run.target))) throw changedSince(run);

  const [base = '', whole = ''] = [result.before?.text ?? '', evolved].map((text) => text && target.extract(text));
  const part = pick ? await pickedPart(base, whole, result, pick) : whole;
  if (part === base) return undefined;
  const text = mergeTexts(base, target.text, part);
  if (text === undefined) {
    throw new InputError(
      `You and the rewrite changed the same passage of ${run.target}, so it was left alone. Leave that change out with --pick --merge, or evolve it again.`,
    );
  }
  const newRules = result.rules.filter(({ source }) => source === 'wish' || source === 'lesson').length;
  const options = { ...result.options, goal: 'improve' as const, unattended: undefined };
  const objection = staticGates({ target, options }, newRules).objection(text);
  if (objection)
    throw new InputError(
      `Nothing was written: in this form ${objection}. Apply the result whole, or evolve the file again.`,
    );

  const form = part !== whole ? 'part' : wasEdited ? 'merged' : undefined;
  const after = target.render(text);
  const backup = await replaceTarget(run.target, (current) => {
    if (!current.equals(target.file.bytes))
      throw new InputError(`${run.target} changed just now, and was left alone. Try again.`);
    return { kind: 'apply', run: run.folder, form, bytes: encodeLike(current, after) };
  });
  return { before: target.file.text, after, backup, form };
}

async function pickedPart(
  base: string,
  whole: string,
  { changes, rules }: Result,
  pick: NonNullable<Review['pick']>,
): Promise<string> {
  const edits = editsBetween(base, whole);
  const changeOfEdit = ({ removed, added }: Edit) =>
    changes.find(
      (change) =>
        !change.leftOut && (added ? change.added.includes(added.body) : change.removed.includes(removed?.body ?? '')),
    );
  // The edits of one rule's change go together. Those of a change to the whole text are picked one by one.
  const groups = groupBy(edits, (edit) => (changeOfEdit(edit)?.rules.length === 1 ? changeOfEdit(edit) : edit));
  const pieces = new Map(
    [...groups.values()].map((group): [Piece, Edit[]] => {
      const change = changeOfEdit(group[0] as Edit);
      const bodies = (side: 'removed' | 'added') => group.flatMap((edit) => edit[side]?.body ?? []);
      return [
        {
          removed: bodies('removed'),
          added: bodies('added'),
          change,
          rules: rules.filter(({ rule }) => change?.rules.includes(rule)),
        },
        group,
      ];
    }),
  );
  const taken = (await pick([...pieces.keys()])).flatMap((piece) => pieces.get(piece) ?? []);
  return taken.length === edits.length
    ? whole
    : withEdits(
        base,
        edits.filter((edit) => taken.includes(edit)),
      );
}
