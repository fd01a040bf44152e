import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { FILES_ALWAYS_SCANNED } from '../../src/agents/workspace/edits.ts';
import { TreePool } from '../../src/agents/workspace/pool.ts';
import { emptyTranscript } from '../../src/core/transcript.ts';
import { agentFor, sandbox } from '../support/testing.ts';

const FILES = { 'GEMINI.md': 'Old.', 'src/a.txt': 'one\n', 'src/b.txt': 'two\n' };

/** `trial` makes a call that is only `act`, which may return the call's result. */
async function project({ filler = 0 } = {}) {
  const box = await sandbox();
  for (let at = 0; at < filler; at++) box.write(`app/filler/${at}`, '');
  box.write('app/src/a.txt', '');
  symlinkSync('src', box.path('app/lib'));
  const { workspace } = agentFor(`${box.repo('app', FILES)}/GEMINI.md`);
  const trial = (files, act, tools = {}) => {
    const staged = Object.entries({ 'GEMINI.md': 'New.', ...files }).map(([path, text]) => [
      `workspace/app/${path}`,
      text,
    ]);
    const request = { trial: { files: Object.fromEntries(staged), tools: { edit: false, extra: [], ...tools } } };
    return workspace.run(request, {}, async (site) => (await act(site)) ?? answered([]));
  };
  return { box, workspace, trial };
}

const answered = (tools, stop = 'done') => ({ transcript: { ...emptyTranscript(stop), trace: { tools } } });
const toolCall = (name, file_path, status = 'success') => ({ name, args: { file_path }, status });

/** Every file with its text and every folder, but the filler and what lies behind the link. */
function seenIn(cwd) {
  const names = readdirSync(cwd, { recursive: true }).filter((name) => !/^(?:filler|lib\/)/.test(name));
  const textOf = (path) => (statSync(path).isFile() ? readFileSync(path, 'utf8') : 'folder');
  return Object.fromEntries(names.map((name) => [name, textOf(join(cwd, name))]));
}

const AS_LAID = { ...FILES, 'GEMINI.md': 'New.', '.git': 'folder', lib: 'folder', src: 'folder' };

function write(cwd, path, text = 'Edited.\n') {
  mkdirSync(dirname(join(cwd, path)), { recursive: true });
  writeFileSync(join(cwd, path), text);
}

/** Lets nobody through until `count` have come. */
function meetingOf(count) {
  const open = [];
  return () =>
    new Promise((pass) => {
      if (open.push(pass) === count) for (const one of open) one();
    });
}

test('trials at the same time each see only their own text, files and edits', async () => {
  const { box, trial } = await project();
  const cases = [
    { files: {} },
    { files: {} },
    { files: { 'GEMINI.md': 'Other.' } },
    { files: { 'row.txt': 'Row.' } },
    { files: { 'src/a.txt': 'Row.' } },
    { files: {}, edits: { 'src/a.txt': 'First.' } },
    { files: {}, edits: { 'src/a.txt': 'Second.', 'new.txt': 'New.' } },
  ];
  for (const _ of ['fresh', 'reused']) {
    const [allHaveEdited, allHaveLooked] = [meetingOf(cases.length), meetingOf(cases.length)];
    const sites = [];
    const run = ({ files, edits }, at) => {
      const act = async (site) => {
        for (const [path, text] of Object.entries(edits ?? {})) write(site.cwd, path, text);
        await allHaveEdited();
        sites[at] = { ...site, seen: seenIn(site.cwd) };
        await allHaveLooked();
      };
      return trial(files, act, { edit: Boolean(edits) });
    };
    await Promise.all(cases.map(run));
    expect(sites.map(({ seen }) => seen)).toEqual(
      cases.map(({ files, edits }) => ({ ...AS_LAID, ...files, ...edits })),
    );
    const distinct = (key) => new Set(sites.map((site) => site[key])).size;
    expect([distinct('home'), distinct('cwd')]).toEqual([cases.length, cases.length - 1]);
  }
  expect([box.read('app/src/a.txt'), statSync(box.path('app/src/b.txt')).nlink]).toEqual(['one\n', 1]);
});

test.each([
  ['takes the place of a folder', { src: 'Row.' }],
  ['lies behind a link', { 'lib/a.txt': 'Row.', 'lib/c.txt': 'Row.' }],
  ['needs new folders', { 'new/deep/c.txt': 'Row.' }],
])("a row's file that %s is gone for the next trial", async (_what, files) => {
  const { trial } = await project();
  const seen = [];
  for (const edit of [false, true]) {
    await trial(files, () => {}, { edit });
    await trial({ 'src/b.txt': 'two\n' }, ({ cwd }) => void seen.push(seenIn(cwd)), { edit });
  }
  expect(seen).toEqual([AS_LAID, AS_LAID]);
});

test('in a large project, every edit is found and undone, whatever the trace says of it', async () => {
  const { trial } = await project({ filler: FILES_ALWAYS_SCANNED });
  const cases = [
    [
      ['new/deep/c.txt', 'src/a.txt'],
      answered([toolCall('replace', 'lib/a.txt'), toolCall('write_file', 'new/deep/c.txt')]),
    ],
    [['a.txt', 'src/a.txt'], answered([toolCall('replace', 'a.txt'), toolCall('write_file', 'a.txt')])],
    [['src/a.txt'], answered([toolCall('write_file', 'src/b.txt')])],
    [['src/a.txt'], answered([toolCall('write_file', '@src/a.txt')])],
    [['src/a.txt'], answered([toolCall('write_file', 'src/b.txt/below')])],
    [['src/a.txt'], answered([toolCall('write_file', 'src/a.txt', 'unfinished')])],
    [['src/a.txt'], answered([toolCall('some_new_tool', 'src/b.txt')])],
    [['src/a.txt'], answered([toolCall('run_shell_command')])],
    [['src/a.txt'], answered([], 'turn-limit')],
    [['src/a.txt'], answered([]), { extra: ['mcp_tool'] }],
    [['src/a.txt'], { transcript: emptyTranscript('done') }],
    [['src/a.txt'], { fault: { cause: 'timeout' } }],
  ];
  for (const [written, result, tools] of [...cases, [[], answered([])]]) {
    const act = ({ cwd }) => {
      expect(seenIn(cwd)).toEqual(AS_LAID);
      for (const path of written) write(cwd, path);
      return result;
    };
    const { transcript } = await trial({}, act, { edit: true, ...tools });
    const inDiff = [...(transcript?.diff ?? '').matchAll(/^\+\+\+ b\/(\S+)/gm)].map(([, path]) => path);
    expect([inDiff, transcript?.trace]).toEqual([transcript ? written : [], undefined]);
  }
});

test('a check that may write leaves nothing, even if it fails', async () => {
  const { workspace } = await project();
  const check = async (folder) => {
    rmSync(join(folder, '.git'), { recursive: true });
    write(folder, 'src/a.txt');
    throw new Error('The check broke.');
  };
  await expect(workspace.inspect({ 'workspace/app/src/b.txt': null }, check)).rejects.toThrow('broke');
  const seen = await workspace.inspect({ 'workspace/app/GEMINI.md': 'New.' }, seenIn);
  const hasFile = (folder) => existsSync(join(folder, 'src/b.txt'));
  const without = await workspace.inspect({ 'workspace/app/src/b.txt': null }, hasFile, { onlyReads: true });
  expect([seen, without, await workspace.inspect({}, hasFile, { onlyReads: true })]).toEqual([AS_LAID, false, true]);
});

test('a copy that is still being made stops with the run, and leaves nothing', async () => {
  const { box, workspace, trial } = await project({ filler: FILES_ALWAYS_SCANNED });
  await trial({}, () => {});
  const cutShort = trial({}, () => {}, { edit: true });
  await new Promise(setImmediate);
  workspace.close();
  await expect(cutShort).rejects.toThrow('aborted');
  expect(box.list(box.tmp)).toEqual([]);
});

test('the editing trials of a very large project take turns with a few copies', async () => {
  await sandbox();
  const pool = new TreePool(() => new Map([['a.txt', { text: 'one' }]]), 3);
  const edit = () => pool.use({}, 'write', ({ tree }) => sleep(200, tree.root));
  const roots = await Promise.all(Array.from({ length: 8 }, edit));
  pool.close();
  expect(new Set(roots).size).toBe(3);
});
