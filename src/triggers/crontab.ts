import { quote } from 'shlex';
import { InputError } from '../core/errors.ts';
import { findProgram, runProcess } from '../core/process.ts';
import { oneLine } from '../core/text.ts';
import { asShellLine } from './launch.ts';
import { logPaths } from './log.ts';
import { blockIn, marked, withoutBlock } from './marked-block.ts';
import type { SystemScheduler } from './schedule.ts';
import { intervalIn, MINUTE } from './schedule.ts';

export const crontab: SystemScheduler = {
  async install(launch) {
    const line = `${asShellLine(launch)} >/dev/null 2>>${quote(logPaths().errors)}`;
    if (line.includes('\\%'))
      throw new InputError('cron cannot carry a backslash before a percent sign. Rename the path that has one.');
    // cron takes a bare % for a line end, even inside quotes.
    const block = marked([`${MINUTE} * * * * ${line.replaceAll('%', '\\%')}`]);
    const rest = withoutBlock(await read(), 'Your crontab');
    await write(`${rest}${rest === '' || rest.endsWith('\n') ? '' : '\n'}${block}\n`);
    return 'your crontab';
  },
  async interval() {
    return intervalIn(blockIn(await read()) ?? '');
  },
  async remove() {
    const text = await read();
    const rest = withoutBlock(text, 'Your crontab');
    if (rest !== text) await write(rest);
    return rest !== text;
  },
};

async function read(): Promise<string> {
  if (!findProgram('crontab'))
    throw new InputError('crontab was not found on PATH. Install cron, or use "gemini-evolve trigger watch".');
  const { exitCode, stdout, stderr } = await runProcess('crontab', ['-l'], { env: { ...process.env, LC_ALL: 'C' } });
  // Any other failure must not pass for an empty table, which would then be written over the real one.
  if (exitCode !== 0 && !/no crontab|No such file/i.test(stderr))
    throw new InputError(`Your crontab cannot be read: ${oneLine(stderr)}`);
  if (stdout.includes('\ufffd'))
    throw new InputError(
      'Your crontab is not UTF-8, so it could not be kept as it is. Save it as UTF-8 with "crontab -e".',
    );
  return stdout;
}

async function write(input: string): Promise<void> {
  const { exitCode, stderr } = await runProcess('crontab', ['-'], { input });
  if (exitCode !== 0) throw new InputError(`crontab refused the entry, and is unchanged: ${oneLine(stderr)}`);
}
