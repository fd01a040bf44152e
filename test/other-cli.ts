// Runs the contract tests against another version of Gemini CLI: npm run test:cli -- 0.38.2
import { runWithPackage } from './support/installed.ts';

const [version, ...filters] = process.argv.slice(2);
if (!version) throw new Error('Name a version, as in: npm run test:cli -- 0.38.2');

await runWithPackage(`@google/gemini-cli@${version}`, 'GEMINI_BIN_FOLDER', [
  ...['vitest', 'run', '--config', 'test/vitest.config.ts'],
  ...(filters.length ? filters : ['test/contract']),
]);
