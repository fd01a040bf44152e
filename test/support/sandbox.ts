import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execa, execaSync } from 'execa';
import { startModel } from './loopback.ts';

export const ROOT = resolve(import.meta.dirname, '..', '..');
export const MAIN = join(ROOT, 'dist', 'cli', 'main.js');
/** `GEMINI_BIN_FOLDER` lets the contract tests run on another version of the CLI. */
export const REAL_CLI = process.env.GEMINI_BIN_FOLDER ?? join(ROOT, 'node_modules', '.bin');
/** 0.38.2 does not name a safety block, has no restricted mode, and retries other faults than 0.72 does. */
export const isOld = readFileSync(join(REAL_CLI, '../@google/gemini-cli/package.json'), 'utf8').includes(
  '"version": "0.38.',
);
export const STAND_IN = join(import.meta.dirname, 'bin');

export const GLOBAL = '.gemini/GEMINI.md';

const OFFLINE_SETTINGS = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  privacy: { usageStatisticsEnabled: false },
  tools: { useRipgrep: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
};

export function jsonl(rows) {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join('');
}

/** A scratch home with the simulated model on loopback. Paths are relative to that home. */
export async function makeSandbox({ real = false, ...modelSettings } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'evolve-test-')));
  const home = join(root, 'home');
  const tmp = join(root, 'tmp');
  mkdirSync(tmp);
  const api = await startModel(modelSettings);
  const env = {
    PATH: [real ? REAL_CLI : STAND_IN, dirname(process.execPath), '/usr/bin', '/bin'].join(':'),
    HOME: home,
    TMPDIR: tmp,
    GEMINI_API_KEY: 'dummy',
    GOOGLE_GEMINI_BASE_URL: api.url,
    GIT_CONFIG_NOSYSTEM: '1',
  };
  const box = {
    root,
    home,
    tmp,
    api,
    env,
    path: (name) => resolve(home, name),
    read: (name) => readFileSync(box.path(name), 'utf8'),
    exists: (name) => existsSync(box.path(name)),
    list: (name) => readdirSync(box.path(name)).sort(),
    write(name, content, mode = 0o644) {
      mkdirSync(dirname(box.path(name)), { recursive: true });
      writeFileSync(box.path(name), content, { mode });
      return box.path(name);
    },
    settings: (more) => box.write('.gemini/settings.json', JSON.stringify({ ...OFFLINE_SETTINGS, ...more })),
    /** Runs the built command. */
    cli: (args, { cwd = '.', env: more = {}, ...options } = {}) =>
      execa(process.execPath, [MAIN, ...args.map(String)], {
        cwd: box.path(cwd),
        env: { ...env, ...more },
        extendEnv: false,
        reject: false,
        all: true,
        ...options,
      }),
    git: (folder, ...args) =>
      execaSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
        cwd: box.path(folder),
        env,
        extendEnv: false,
      }).stdout,
    /** Makes a repository of these files, with one commit. */
    repo(folder, files) {
      for (const [name, content] of Object.entries(files)) box.write(join(folder, name), content);
      box.git(folder, 'init', '-q', '-b', 'main');
      box.git(folder, 'add', '-A');
      box.git(folder, 'commit', '-qm', 'Start');
      return box.path(folder);
    },
    /** Makes this home the process's own, for code that is called directly. Returns the way back. */
    enter() {
      const outside = { ...process.env };
      const become = (variables) => {
        for (const name of Object.keys(process.env)) delete process.env[name];
        Object.assign(process.env, variables);
      };
      become(env);
      return () => become(outside);
    },
    close() {
      api.close();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  box.settings({});
  return box;
}
