import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { jsonl, ROOT } from '../support/sandbox.ts';
import { doneRows, learner, RULE } from '../support/scripts.ts';
import { occurrences, sandbox } from '../support/testing.ts';
import { startResponsesApi } from './responses-api.ts';

const BIN_FOLDER = process.env.CODEX_BIN_FOLDER;
const COMMAND = 'codex exec --skip-git-repo-check --ephemeral --sandbox read-only -';
const LINE = '- Be helpful to everyone who asks you for anything at all.';
const LOGIN = JSON.stringify({ auth_mode: 'apikey', OPENAI_API_KEY: 'dummy-login' });

const offlineSettings = (url) => `check_for_update_on_startup = false
model = "simulated"
model_provider = "loopback"
model_providers.loopback = { name = "loopback", base_url = "${url}", requires_openai_auth = true }
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none" }
features = { apps = false, plugins = false, remote_plugin = false }
`;

/** A home with Codex logged in at `folder`. The model reads a listed skill named "sign" before it answers a task. */
async function codexHome(folder = '.codex') {
  const box = await sandbox();
  const teach = learner();
  const api = await startResponsesApi((request) => {
    const skill = request.role === 'task' && !request.results.length && skillFile(request.context);
    return skill ? { command: `cat ${skill}` } : (teach(request) ?? box.api.model.reply(request));
  });
  onTestFinished(api.close);
  box.write(`${folder}/config.toml`, offlineSettings(api.url));
  box.write(`${folder}/auth.json`, LOGIN);
  const tasks = box.write('tasks.jsonl', jsonl(doneRows()));
  const env = { PATH: `${BIN_FOLDER}:${box.env.PATH}`, ...(folder !== '.codex' && { CODEX_HOME: box.path(folder) }) };
  const run = (...args) => box.cli([...args, '--agent-command', COMMAND], { env });
  return {
    box,
    api,
    run,
    evolve: (path) => run('evolve', path, '--eval-dataset', tasks, '--apply', '--concurrency', 3),
  };
}

/** Codex lists a skill's file under a short name of its root. */
function skillFile(context) {
  const [, root, rest] = /\(file: (\w*)(\/\S*sign\/SKILL\.md)\)/.exec(context) ?? [];
  return rest && (root ? new RegExp(`\`${root}\` = \`([^\`]+)\``).exec(context)[1] : '') + rest;
}

test('the manual gives this command', () => {
  expect(readFileSync(join(ROOT, 'docs/other-agents.md'), 'utf8')).toContain(`--agent-command '${COMMAND}'`);
});

test.each([
  ['app/AGENTS.md', '.codex'],
  ['.codex/AGENTS.md', '.codex'],
  ['../elsewhere/AGENTS.md', '../elsewhere'],
])('%s evolves, with Codex at home in %s', async (path, folder) => {
  const { box, api, evolve } = await codexHome(folder);
  box.repo('app', { 'README.md': 'An app.' });
  box.write(path, `# Rules\n\n${LINE}\n`);
  const settings = box.read(`${folder}/config.toml`);

  const { all, exitCode } = await evolve(path);
  expect(exitCode, all).toBe(0);
  expect(all).not.toContain('Gemini CLI');
  expect(box.read(path)).toContain(RULE);
  const timesSeen = (wanted) => new Set(api.requests.filter(wanted).map(({ context }) => occurrences(context, LINE)));
  expect(timesSeen(({ prompt }) => prompt.startsWith('Question'))).toEqual(new Set([1]));
  expect(timesSeen(({ role }) => role !== 'task')).toEqual(new Set([0]));
  expect(new Set(api.requests.map(({ authorization }) => authorization))).toEqual(new Set(['Bearer dummy-login']));
  expect([box.read(`${folder}/auth.json`), box.read(`${folder}/config.toml`), box.list(box.tmp)]).toEqual([
    LOGIN,
    settings,
    [],
  ]);
});

test.each(['app/.agents', '.agents'])('the canary of a skill in %s reaches the model', async (folder) => {
  const { box, api, run } = await codexHome();
  box.repo('app', { 'README.md': 'An app.' });
  const path = box.write(`${folder}/skills/sign/SKILL.md`, `---\nname: sign\ndescription: Signs.\n---\n${LINE}\n`);
  const { all, exitCode } = await run('doctor', path);
  expect(exitCode, all).toBe(0);
  expect(api.requests.map(({ context }) => occurrences(context, 'sign: Signs.'))).toEqual([0, 1, 1]);
});

test('doctor finds the file that Codex reads, and fails one that it does not', async () => {
  const { box, run } = await codexHome();
  expect(await run('doctor')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('staged AGENTS.md') });
  expect(await run('doctor', box.write('.claude/CLAUDE.md', LINE))).toMatchObject({
    exitCode: 3,
    stdout: expect.stringContaining('did not read the staged copy'),
  });
});
