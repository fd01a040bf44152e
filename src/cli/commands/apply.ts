import { acceptedText, applyRun } from '../../apply/apply.ts';
import { isNearby, waitingRuns } from '../../apply/waiting.ts';
import { EXIT, InputError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import type { Piece } from '../../jobs/review.ts';
import { applyReviewed } from '../../jobs/review.ts';
import { printErr, printOut } from '../../report/console.ts';
import { describeCount } from '../../report/rule-table.ts';
import { printDiff } from '../../report/terminal.ts';
import type { Run } from '../../runs/store.ts';
import { findRun, reloadRun } from '../../runs/store.ts';
import { describeWaiting, printApplied } from '../applied.ts';
import { canAsk, confirm } from '../questions.ts';

export async function run(named: string | undefined, flags: { pick?: boolean; merge?: boolean }): Promise<number> {
  if (flags.pick && !canAsk())
    throw new InputError('--pick asks about each change, so it needs a terminal. Run it there, or apply the whole.');
  const chosen = named ? findRun(named) : reloadRun(nearestWaiting());
  printOut(`Run: ${chosen.id}`);
  if (!flags.pick && !flags.merge) {
    const before = textOf(chosen.target);
    const backup = await applyRun(chosen);
    printDiff(before, acceptedText(chosen));
    printApplied(chosen.target, backup);
    return EXIT.ok;
  }

  const written = await applyReviewed(chosen, {
    pick: flags.pick ? pickPieces : undefined,
    merge: flags.merge ?? false,
  });
  if (!written) {
    printOut('Nothing was picked, so the file is unchanged.');
    return EXIT.notAccepted;
  }
  printDiff(written.before, written.after);
  printApplied(chosen.target, written.backup);
  if (written.form)
    printOut('The text was not measured in this form. "gemini-evolve eval" shows how it does.', 'yellow');
  return EXIT.ok;
}

function nearestWaiting(): Run {
  const waiting = waitingRuns();
  const nearby = waiting.find(isNearby);
  if (nearby) return nearby;
  if (!waiting.length)
    throw new InputError(
      'No accepted result is waiting. "gemini-evolve runs" lists past runs; name one to apply it again.',
    );
  const list = waiting.map((one) => `\n  ${describeWaiting(one)}`).join('');
  throw new InputError(`No result of this project or of your home is waiting. These are, elsewhere:${list}`);
}

async function pickPieces(pieces: Piece[]): Promise<Piece[]> {
  const taken: Piece[] = [];
  for (const [at, piece] of pieces.entries()) {
    printErr(`\nChange ${at + 1} of ${pieces.length}${piece.change?.why ? `: ${piece.change.why}` : ''}`, 'bold');
    for (const body of piece.removed) printErr(body.replace(/^/gm, '-'), 'red');
    for (const body of piece.added) printErr(body.replace(/^/gm, '+'), 'green');
    for (const { rule, before, after, example } of piece.rules) {
      printErr(`Rule: ${rule}\nKept: ${describeCount(before)} before, ${describeCount(after)} after`);
      if (example) printErr(`It broke on: ${oneLine(example.task)}\nWhy: ${oneLine(example.reason, 400)}`, 'dim');
    }
    if (await confirm('Take this change?')) taken.push(piece);
  }
  return taken;
}
