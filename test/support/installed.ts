import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

/** Installs a package in a scratch folder, and runs a command with `variable` naming the folder of its programs. */
export async function runWithPackage(name, variable, [program, ...args]) {
  const folder = mkdtempSync(join(tmpdir(), 'other-cli-'));
  try {
    await execa('npm', ['install', '--prefix', folder, '--ignore-scripts', name], { stdio: 'inherit' });
    const env = { [variable]: join(folder, 'node_modules', '.bin') };
    const { exitCode = 1 } = await execa(program, args, { env, preferLocal: true, stdio: 'inherit', reject: false });
    process.exitCode = exitCode;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
