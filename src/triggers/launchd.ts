import { existsSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { build, parse } from 'plist';
import { InputError } from '../core/errors.ts';
import { runProcess } from '../core/process.ts';
import { writeFile } from '../core/stored.ts';
import { oneLine } from '../core/text.ts';
import { logPaths } from './log.ts';
import type { SystemScheduler } from './schedule.ts';
import { intervalIn, MINUTE } from './schedule.ts';

const LABEL = 'com.gemini-evolve.scheduled';

export const launchd: SystemScheduler = {
  async install({ command, env }) {
    const { decisions, errors } = logPaths();
    const job = {
      Label: LABEL,
      ProgramArguments: command,
      EnvironmentVariables: env,
      // launchd skips a StartInterval that falls in sleep, but makes up for a time of the calendar.
      StartCalendarInterval: { Minute: MINUTE },
      ProcessType: 'Background',
      StandardOutPath: decisions,
      StandardErrorPath: errors,
    };
    await unload();
    writeFile(plistPath(), build(job), 0o644);
    const { exitCode, stderr } = await runProcess('launchctl', ['bootstrap', domain(), plistPath()]);
    if (exitCode !== 0)
      throw new InputError(
        `${plistPath()} was written, but launchd did not load it: ${oneLine(stderr)}. It loads at your next login.`,
      );
    return plistPath();
  },
  async interval() {
    if (!existsSync(plistPath())) return undefined;
    const job = parse(readFileSync(plistPath(), 'utf8')) as { ProgramArguments: string[]; StartInterval?: number };
    return job.StartInterval ? job.StartInterval / 3600 : intervalIn(job.ProgramArguments.join(' '));
  },
  async remove() {
    if (!existsSync(plistPath())) return false;
    await unload();
    rmSync(plistPath());
    return true;
  },
};

function plistPath(): string {
  return join(homedir(), 'Library', 'LaunchAgents', `${LABEL}.plist`);
}

function domain(): string {
  return `gui/${process.getuid?.()}`;
}

/** It fails if the job is not loaded, which is just as good. */
function unload(): Promise<unknown> {
  return runProcess('launchctl', ['bootout', `${domain()}/${LABEL}`]);
}
