// Runs the contract tests against another version of Gemini CLI: npm run test:cli -- 0.38.2
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

const [version, ...filters] = process.argv.slice(2);
if (!version) throw new Error('Name a version, as in: npm run test:cli -- 0.38.2');

const folder = mkdtempSync(join(tmpdir(), 'other-gemini-'));
try {
  await execa('npm', ['install', '--prefix', folder, '--ignore-scripts', `@google/gemini-cli@${version}`], {
    stdio: 'inherit',
  });
  const { exitCode } = await execa(
    'vitest',
    ['run', '--config', 'test/vitest.config.ts', ...(filters.length ? filters : ['test/contract'])],
    {
      env: { GEMINI_BIN_FOLDER: join(folder, 'node_modules', '.bin') },
      preferLocal: true,
      stdio: 'inherit',
      reject: false,
    },
  );
  process.exitCode = exitCode;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
