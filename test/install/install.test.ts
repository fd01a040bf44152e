import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { GLOBAL, ROOT } from '../support/sandbox.ts';
import { EVOLVED } from '../support/scripts.ts';
import { easyWin } from '../support/testing.ts';

// npm needs the tester's own registry and cache, but not the tools of this checkout.
const outside = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?:package|lifecycle|config_local_prefix)/.test(name)),
);
outside.PATH = outside.PATH.split(':')
  .filter((folder) => !folder.includes('node_modules'))
  .join(':');
const npm = (cwd, ...args) =>
  execa('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], { cwd, env: outside, extendEnv: false });

const SOURCES = {
  async 'npm pack'(box) {
    // The copy keeps `prepare` from rebuilding the dist that other tests are running.
    for (const name of ['package.json', 'dist'])
      cpSync(join(ROOT, name), box.path(`packed/${name}`), { recursive: true });
    await npm(box.path('packed'), 'pkg', 'delete', 'scripts.prepare');
    return box.path(`packed/${(await npm(box.path('packed'), 'pack')).stdout.split('\n').at(-1)}`);
  },
  'a git URL'(box) {
    for (const name of ['package.json', 'package-lock.json', '.npmrc', '.gitignore', 'tsconfig.json', 'src'].filter(
      (one) => existsSync(join(ROOT, one)),
    )) {
      cpSync(join(ROOT, name), box.path(`source/${name}`), { recursive: true });
    }
    return `git+file://${box.repo('source', {})}`;
  },
};

test.each(Object.keys(SOURCES))('installed elsewhere from %s, the command does its main job', async (source) => {
  const box = await easyWin();
  box.write('project/package.json', '{}');
  await npm(box.path('project'), 'install', await SOURCES[source](box));
  const args = ['evolve', box.target, '--eval-dataset', box.tasks, '--apply'];
  await execa(box.path('project/node_modules/.bin/gemini-evolve'), args, {
    cwd: box.home,
    env: box.env,
    extendEnv: false,
  });
  expect([box.read(GLOBAL), box.exists(`${box.runFolder()}/report.html`)]).toEqual([EVOLVED, true]);
});
