import { execaSync } from 'execa';
import { inScratchHome } from '../support/simulation.ts';
import { figure, medianMilliseconds } from './figures.ts';
import { fillWithFiles } from './speed.ts';

const FILES = 50_000;
const DEAD = { renamed: 30, neverThere: 36, scripts: 20 };
const LATER_COMMITS = 5000;

const fileAt = (at) => `src/part${Math.floor(at / 200)}/unit${Math.floor(at / 20)}/file${at}.ts`;
const times = (length, make) => Array.from({ length }, (_, at) => make(at));

export function run() {
  return inScratchHome(async (box) => {
    const live = times(130, (at) => `- Module ${at} keeps its state in \`${fileAt(at * 300 + 1)}\`.`);
    const stale = [
      ...times(DEAD.renamed, (at) => `- Read \`${fileAt(at * 1000)}\` before you touch part ${at}.`),
      ...times(DEAD.neverThere, (at) => `- The rules of area ${at} are in \`src/part${at}/rules.ts\`.`),
      ...times(DEAD.scripts, (at) => `- Check area ${at} with \`npm run check:area${at}\`.`),
    ];
    const write = (lines) => box.write('app/GEMINI.md', `${lines.join('\n')}\n`);
    fillWithFiles(box.path('app'), FILES);
    box.write('app/package.json', '{"scripts": {"test": "vitest"}}');
    write([...live, ...stale.slice(DEAD.renamed + DEAD.neverThere)]);
    await time(box, 'lint, 50,000 files outside git', DEAD.scripts);

    box.write('.gitconfig', '[gc]\nauto = 0\n');
    box.repo('app', {});
    write(live);
    await time(box, 'lint, 50,000 files, nothing stale', 0);

    for (let at = 0; at < DEAD.renamed; at++) box.git('app', 'mv', fileAt(at * 1000), `${fileAt(at * 1000)}x`);
    box.git('app', 'commit', '-qm', 'Rename');
    write([...live, ...stale]);
    await time(box, `lint, 50,000 files, ${stale.length} dead paths and scripts`, stale.length);

    addCommits(box);
    await time(box, 'the same, with 5,000 later commits', stale.length);
  });
}

async function time(box, name, findings) {
  const once = async () => {
    const { stdout, all } = await box.cli(['lint', '--json'], { cwd: 'app' });
    if (JSON.parse(stdout).findings.length !== findings)
      throw new Error(`Expected ${findings} findings: ${all.slice(0, 2000)}`);
  };
  figure(name, await medianMilliseconds(once), 'ms', { atMost: 500 });
}

/** Each changes one file. */
function addCommits(box) {
  const commit = (at) =>
    [
      'commit refs/heads/main',
      `committer test <test@example.com> ${2_000_000_000 + at} +0000`,
      'data 0',
      ...(at ? [] : ['from refs/heads/main^0']),
      `M 644 inline ${fileAt(((at * 7919) % (FILES / 2)) * 2 + 1)}`,
      `data <<END\n${at}\nEND\n`,
    ].join('\n');
  const input = times(LATER_COMMITS, commit).join('\n');
  execaSync('git', ['fast-import', '--quiet'], { cwd: box.path('app'), env: box.env, extendEnv: false, input });
  box.git('app', 'read-tree', 'HEAD');
  box.git('app', 'repack', '-adq');
}
