import { once } from 'node:events';
import { basename, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { watch } from 'chokidar';
import { explain } from '../core/errors.ts';
import { isFolder } from '../core/paths.ts';
import { recordWatcher } from './installed.ts';

export interface Watch {
  folder: string;
  debounceMs: number;
  onQuiet(): Promise<unknown>;
  log(text: string): void;
}

const SESSION_FILE = /^session-.*\.jsonl?$/;
/** What else the CLI keeps beside `chats`. */
const OTHER_FOLDERS = /(?:^|\/)(?:chats\/[^/]+|tool-outputs|checkpoints|plans|memory|bin|node_modules|\.git)$/;
const LOOK_AGAIN_MS = 1000;

/** Calls `onQuiet`, one call at a time, whenever session files have changed and then rested. It never returns. */
export async function watchSessions({ folder, debounceMs, onQuiet, log }: Watch): Promise<never> {
  let timer: NodeJS.Timeout | undefined;
  let running: Promise<unknown> = Promise.resolve();
  let isQueued = false;
  const queueRound = () => {
    if (isQueued) return;
    isQueued = true;
    running = running.then(() => {
      isQueued = false;
      return onQuiet().catch((error) => log(`failed: ${explain(error).message}`));
    });
  };
  const onChange = () => {
    clearTimeout(timer);
    timer = setTimeout(queueRound, debounceMs);
  };

  recordWatcher(folder);
  const startedAt = Date.now();
  for (;;) {
    if (!isFolder(folder)) log(`waiting for ${folder} to exist`);
    while (!isFolder(folder)) await sleep(LOOK_AGAIN_MS);
    const watcher = watch(folder, {
      depth: 3,
      followSymlinks: false,
      ignorePermissionErrors: true,
      // An old session costs no watch of its own. If it is resumed, its folder's watch finds it as new.
      ignored: (path, stats) =>
        stats?.isFile()
          ? !SESSION_FILE.test(basename(path)) || stats.mtimeMs < startedAt
          : stats?.isDirectory() === true && OTHER_FOLDERS.test(relative(folder, path)),
    });
    watcher.on('add', onChange).on('change', onChange);
    watcher.on('error', (error) => log(`cannot watch everything: ${explain(error).message}`));
    await once(watcher, 'ready').catch(() => {});
    log(`watching ${folder}`);
    while (isFolder(folder)) await sleep(LOOK_AGAIN_MS);
    await watcher.close();
  }
}
