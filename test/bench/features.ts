import { readFileSync } from 'node:fs';
import { BEHAVIOURS } from '../support/behaviours.ts';
import { writeChat, writeCorrectedChat } from '../support/chats.ts';
import { GLOBAL, jsonl } from '../support/sandbox.ts';
import { BASELINE, doneRows, learner } from '../support/scripts.ts';
import { inScratchHome } from '../support/simulation.ts';
import { sparseWorld } from '../support/worlds.ts';
import { REPORT_USAGE, usageIn } from './costs.ts';
import { figure } from './figures.ts';

/** Each job through the built command, at the usual size and at ten times that. The stand-in answers at once. */
export async function run() {
  const cases = [
    [wholeRun, 6],
    [chats, 1000],
    [review, 15],
    [manyRows, 1000],
  ];
  for (const [measure, usual] of cases)
    for (const size of [usual, 10 * usual]) await inScratchHome((box) => measure(box, size));
}

async function measured(box, name, args, exitCodes = [0]) {
  const before = box.api.requests.length;
  const result = await box.cli(args, { env: { NODE_OPTIONS: REPORT_USAGE } });
  if (!exitCodes.includes(result.exitCode)) throw new Error(result.all);
  const { ms, mb } = usageIn(result);
  const calls = box.api.requests.length - before;
  figure(`${name}: own CPU`, ms / 1000, `s, ${Math.round(mb)} MB, ${calls} calls`);
}

async function wholeRun(box, rules) {
  const world = sparseWorld({ rules, broken: rules / 6 });
  box.api.model.world = world;
  const target = box.write(GLOBAL, world.baseline);
  await measured(box, `evolve, ${rules} rules`, ['evolve', target, '--seed', 1, '--max-calls', 1000], [0, 1]);
}

async function chats(box, messages) {
  const filler = (chat, turn) => [`Now tidy step ${turn} of job ${chat}.`, 'word '.repeat(400)];
  for (let chat = 0; chat < messages / 13; chat++) {
    const words = chat.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
    writeChat(box, [`${words} is today's topic`, ...Array.from({ length: 9 }, (_, turn) => filler(chat, turn))]);
    writeCorrectedChat(box, BEHAVIOURS[chat % 5], chat);
  }
  const args = ['evolve', box.write(GLOBAL, BASELINE), '--eval-source', 'session', '--dry-run'];
  await measured(box, `lessons from ${messages} messages`, args);
  await measured(box, `lessons from ${messages} messages, again`, args);
}

async function review(box, kilobytes) {
  const notes = Array.from(
    { length: kilobytes * 20 },
    (_, at) => `${at}. Service ${at} keeps its data in volume ${at * 7}.`,
  );
  const target = box.write(GLOBAL, `${BASELINE}\n${notes.join('\n')}\n`);
  box.api.script = learner();
  const tasks = box.write('t.jsonl', jsonl(doneRows(40)));
  const name = (command) => `${command}, a file of ${kilobytes} KB`;
  await measured(box, name('evolve'), ['evolve', target, '--eval-dataset', tasks, '--max-size', 200]);
  await measured(box, name('show'), ['show']);
  box.write(GLOBAL, `Added since the run.\n\n${readFileSync(target, 'utf8')}`);
  await measured(box, name('apply --merge'), ['apply', '--merge']);
  await measured(box, name('rollback'), ['rollback', target]);
}

async function manyRows(box, rows) {
  box.api.script = ({ role }) => (role === 'task' ? 'DONE' : undefined);
  const tasks = box.write('t.jsonl', jsonl(doneRows(rows)));
  await measured(box, `eval, ${rows} rows`, ['eval', box.write(GLOBAL, BASELINE), '--eval-dataset', tasks]);
}
