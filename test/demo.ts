import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeSandbox, ROOT } from './support/sandbox.ts';

const SETTINGS = ['--seed', '3', '--dataset-size', '24', '--max-calls', '110', '--concurrency', '4'];

// The stand-in lets the tests check the demo's outcome quickly.
const real = !process.argv.includes('--stand-in');
const box = await makeSandbox({ real, seed: 3, mess: 0.1 });
const target = box.write('.gemini/GEMINI.md', readFileSync(join(ROOT, 'examples', 'instructions', 'GEMINI.md')));

console.log(`This demo runs ${real ? 'the real Gemini CLI' : 'a stand-in for Gemini CLI'} in a scratch home. The model is SIMULATED, on loopback:
it needs no account, and its scores say nothing about a real model.

$ gemini-evolve evolve ~/.gemini/GEMINI.md --apply ${SETTINGS.join(' ')}
`);
// Ctrl-C reaches the command too, which then ends by itself.
process.on('SIGINT', () => {});
const { exitCode } = await box.cli(['evolve', target, '--apply', ...SETTINGS], {
  stdio: 'inherit',
  all: false,
  env: { TERM: process.env.TERM, NO_COLOR: process.env.NO_COLOR },
});
box.api.close();
console.log(`\nThe model was simulated. The scratch home, with the backup and report.html, is kept in ${box.home}`);
process.exitCode = exitCode;
