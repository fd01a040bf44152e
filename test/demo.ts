import { readFileSync } from 'node:fs';
import { readChat } from '../src/gemini/chats.ts';
import { BEHAVIOURS, levelOf } from './support/behaviours.ts';
import { writeCorrectedChat } from './support/chats.ts';
import { GLOBAL, makeSandbox } from './support/sandbox.ts';
import { fileWith, WORLDS } from './support/worlds.ts';

const [PNPM, TYPESCRIPT, VITEST, , , , UTC] = BEHAVIOURS;
const world = {
  ...WORLDS.sparse,
  coinTosses: 0,
  chance: (text, behaviour) => (levelOf(behaviour, text) === 'sharp' ? 0.97 : 0.15),
};

// The stand-in lets the tests check the demo's outcome quickly.
const real = !process.argv.includes('--stand-in');
const box = await makeSandbox({ real, world, seed: 3 });
box.write(GLOBAL, fileWith([TYPESCRIPT.sharp, PNPM.vague, VITEST.sharp]));
const chats = [PNPM, UTC, PNPM, UTC, UTC].map((behaviour, at) => writeCorrectedChat(box, behaviour, 100 + at));

console.log(`This demo runs ${real ? 'the real Gemini CLI' : 'a stand-in for Gemini CLI'} in a scratch home. The model is SIMULATED, on loopback:
it needs no account, and its scores say nothing about a real model.

In five past chats, the user corrected the agent:`);
for (const path of chats) {
  const [, { reply }, { typed }] = readChat(readFileSync(path, 'utf8').split('\n')).turns;
  console.log(`  agent: ${reply.padEnd(48)} user: ${typed}`);
}

// Ctrl-C reaches the command too, which then ends by itself.
process.on('SIGINT', () => {});
for (const args of [
  ['evolve', '~/.gemini/GEMINI.md', '--eval-source', 'session', '--seed', '3', '--concurrency', '4'],
  ['apply'],
]) {
  console.log(`\n$ gemini-evolve ${args.join(' ')}\n`);
  const env = { TERM: process.env.TERM, NO_COLOR: process.env.NO_COLOR };
  process.exitCode ||= (await box.cli(args, { stdio: ['ignore', 'inherit', 'inherit'], all: false, env })).exitCode;
}
box.api.close();
console.log(`\nThe model was simulated. The scratch home, with the backup and report.html, is kept in ${box.home}`);
