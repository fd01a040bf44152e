// The project's test: every function in src/ can be imported from the library.
import { readdirSync } from 'node:fs';
import * as library from './index.mjs';

const missing = readdirSync('src')
  .map((file) => file.replace('.mjs', ''))
  .filter((name) => !(name in library));
if (missing.length) {
  console.error(`Not exported from index.mjs: ${missing.join(', ')}`);
  process.exit(1);
}
