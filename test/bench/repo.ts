import { execa } from 'execa';
import { inScratchHome } from '../support/simulation.ts';
import { figure } from './figures.ts';
import { fillWithFiles } from './speed.ts';

/** Milliseconds a step, between the progress lines of the `skip`-th step and the last. */
async function stepTime(box, folder, { steps, skip = 1, wait = 0, jobs = 1, data = `${folder}-${jobs}.json` }) {
  const pause = wait ? `sleep ${wait}; ` : '';
  const running = box.cli([
    'repo',
    folder,
    '--mutate',
    `${pause}echo $GEMINI_EVOLVE_SEED > n`,
    '--evaluate',
    `${pause}echo 0`,
    '--data',
    data,
    '--iterations',
    steps,
    '--jobs',
    jobs,
  ]);
  const times = [];
  for await (const line of running.iterable({ from: 'stderr' }))
    if (line.startsWith('Step ')) times.push(performance.now());
  return (times.at(-1) - times[skip - 1]) / (steps - skip);
}

export function run() {
  return inScratchHome(async (box) => {
    box.repo('small', { n: '0' });
    const [one, four] = [
      await stepTime(box, 'small', { steps: 8, wait: 0.5 }),
      await stepTime(box, 'small', { steps: 32, skip: 4, wait: 0.5, jobs: 4 }),
    ];
    figure('commands that wait 1 s a step: four jobs against one', one / four, 'times', { atLeast: 3.5 });

    fillWithFiles(box.path('large'), 5000);
    const root = box.repo('large', { n: '0' });
    const fresh = await stepTime(box, 'large', { steps: 60, skip: 20 });
    figure('a step on a repository of 5,000 files', fresh, 'ms', { atMost: 150 });

    const head = box.git('large', 'rev-parse', 'HEAD');
    const input = Array.from(
      { length: 10_000 },
      (_, at) =>
        `commit refs/made\ncommitter a <a@example.com> 1 +0000\ndata 0\nfrom ${head}\nM 644 inline n\ndata <<END\nv${at}\nEND\n\n`,
    ).join('');
    await execa('git', ['fast-import', '--quiet', '--force'], {
      cwd: root,
      input: input.replace(/^commit refs\/made$/gm, (_, at) => `commit refs/gemini-evolve/made-${at}`),
    });
    const commits = box.git('large', 'for-each-ref', '--format=%(objectname)', 'refs/gemini-evolve/made-*').split('\n');
    const solutions = commits.map((commit, at) => ({ commit, parent: head, score: -at, evaluated: true }));
    const data = box.write('many.json', JSON.stringify({ version: 1, solutions }));
    figure(
      `the same with ${solutions.length} stored solutions`,
      await stepTime(box, 'large', { steps: 60, skip: 20, data }),
      'ms',
      { atMost: fresh * 1.25 },
    );
  });
}
