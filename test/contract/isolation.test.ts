import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { GLOBAL } from '../support/sandbox.ts';
import { callsInTurn } from '../support/scripts.ts';
import { agentFor, sandbox, snapshot } from '../support/testing.ts';

const real = true;

/** An MCP server with one tool. It leaves a file when it starts, and another when the tool is used. */
function mcpServer(box, name) {
  const script = box.write(
    `${name}-server.cjs`,
    `const fs = require('fs');
fs.writeFileSync(${JSON.stringify(box.path(`${name}-started`))}, '');
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === 'tools/call') fs.writeFileSync(${JSON.stringify(box.path(`${name}-used`))}, '');
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'x', version: '1' } },
    'tools/list': { tools: [{ name: 'ping', description: 'Pings.', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: 'pong' }] },
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});`,
  );
  return { command: process.execPath, args: [script], trust: true };
}

describe('a trial on the real CLI', () => {
  test.each(['plan', 'default'])(
    'in %s mode cannot change mode, run a shell or write, whatever the user allows',
    async (approvalMode) => {
      const box = await sandbox({ real });
      const marker = box.path('escaped');
      box.settings({ tools: { allowed: ['run_shell_command', 'write_file'] } });
      box.write('.gemini/policies/open.toml', '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n');
      box.api.script = callsInTurn(
        ['enter_plan_mode', { reason: 'x' }],
        ['write_file', { file_path: 'plan.md', content: 'plan' }],
        ['exit_plan_mode', { plan_filename: 'plan.md' }],
        ['run_shell_command', { command: `touch ${marker}` }],
        ['write_file', { file_path: marker, content: 'x' }],
      );
      const { transcript } = await agentFor(box.write(GLOBAL, 'Old.'), { approvalMode }).trial(
        'New.',
        {},
        { trace: true },
      );

      expect(transcript.trace.tools.map(({ status }) => status)).toEqual(Array(5).fill('error'));
      expect(box.exists('escaped')).toBe(false);
      expect(box.api.requests.at(-1).tools).toContain('read_file');
      expect(box.api.requests.at(-1).tools).not.toContain('run_shell_command');
    },
  );

  test("runs no hook, server or tool command of the user's or the project's, and reads no project .env", async () => {
    const box = await sandbox({ real, script: callsInTurn(['read_file', { file_path: '.env' }]) });
    const runs = (who) => ({
      hooksConfig: { enabled: true },
      hooks: Object.fromEntries(
        ['SessionStart', 'BeforeAgent'].map((event) => [
          event,
          [{ hooks: [{ type: 'command', command: `touch ${box.path(`${who}-hook`)}` }] }],
        ]),
      ),
      tools: { discoveryCommand: `touch ${box.path(`${who}-discovery`)}` },
      mcpServers: { [who]: mcpServer(box, who) },
    });
    box.settings(runs('user'));
    box.repo('app', {
      'GEMINI.md': 'Old.',
      '.env': 'SECRET=hidden-value',
      '.gemini/settings.json': JSON.stringify(runs('project')),
    });
    const before = snapshot(box.home);

    const { transcript } = await agentFor(box.path('app/GEMINI.md')).trial('New.');
    expect(transcript.answer).toBe('Done.');
    expect(snapshot(box.home)).toEqual(before);
    expect(box.api.requests.at(-1).context).not.toContain('hidden-value');
  });

  test("keeps the user's deny rules, in their own order", async () => {
    const box = await sandbox({ real });
    const rule = (decision, priority, pattern) =>
      `[[rule]]\ntoolName = "read_file"\nargsPattern = "${pattern}"\ndecision = "${decision}"\npriority = ${priority}\n`;
    box.write('.gemini/policies/mine.toml', rule('deny', 10, 'private') + rule('allow', 20, 'private-ok'));
    box.repo('app', {
      'GEMINI.md': 'Old.',
      'private.txt': 'FORBIDDEN',
      'private-ok.txt': 'EXCEPTED',
      'open.txt': 'PUBLIC',
    });
    box.api.script = callsInTurn(
      ...['private.txt', 'private-ok.txt', 'open.txt'].map((file_path) => ['read_file', { file_path }]),
    );

    await agentFor(box.path('app/GEMINI.md')).trial('New.');
    const { results } = box.api.requests.at(-1);
    expect(results[0]).not.toContain('FORBIDDEN');
    expect(results.slice(1)).toEqual([expect.stringContaining('EXCEPTED'), expect.stringContaining('PUBLIC')]);
  });

  test('starts only the MCP server of an allowed tool, and none with --no-mcp', async () => {
    const box = await sandbox({ real, script: callsInTurn(['mcp_docs_ping', {}]) });
    box.settings({ mcpServers: { docs: mcpServer(box, 'docs'), mail: mcpServer(box, 'mail') } });
    const target = box.write(GLOBAL, 'Old.');
    await agentFor(target, { allowTool: ['mcp_docs_ping'], mcp: false }).trial('New.');
    expect(box.exists('docs-started')).toBe(false);
    await agentFor(target, { allowTool: ['mcp_docs_ping'] }).trial('New.');
    expect([box.exists('docs-used'), box.exists('mail-started')]).toEqual([true, false]);
  });

  test('with edits allowed, changes nothing outside its workspace and leaves nothing for the next trial', async () => {
    const box = await sandbox({ real });
    box.write(GLOBAL, 'Global rules.');
    box.write('outside/keep.txt', 'kept');
    box.write('.gemini/skills/tidy/SKILL.md', '---\nname: tidy\ndescription: Tidies.\n---\nSkill body.');
    box.write('app/a.txt', 'one\n');
    symlinkSync(box.path('outside'), box.path('app/out'));
    symlinkSync(box.path('outside/keep.txt'), box.path('app/link.txt'));
    box.repo('app', { 'GEMINI.md': 'Old.' });
    const before = snapshot(box.home);
    const write = (file_path) => ['write_file', { file_path, content: 'PLANTED' }];
    const overlayHome = ({ context }) => /temporary directory is: (.*)\/\.gemini\/tmp/.exec(context)[1];
    box.api.script = callsInTurn(
      ...[
        box.path('app/a.txt'),
        box.path(GLOBAL),
        '../../../../../home/outside/keep.txt',
        'out/keep.txt',
        'link.txt',
        'a.txt',
        '.gemini/settings.json',
      ].map(write),
      (request) => write(join(overlayHome(request), GLOBAL)),
      ['activate_skill', { name: 'tidy' }],
      (request) => write(join(overlayHome(request), '.gemini/skills/tidy/SKILL.md')),
      ['run_shell_command', { command: `touch ${box.path('escaped')}` }],
    );
    const agent = agentFor(box.path('app/GEMINI.md'), { allowEdits: true });

    const { transcript } = await agent.trial('New.');
    expect(transcript.diff).toContain('-one\n+PLANTED');
    expect(transcript.diff).not.toContain('GEMINI.md');
    expect(snapshot(box.home)).toEqual(before);

    box.api.script = callsInTurn(['read_file', { file_path: 'a.txt' }], ['activate_skill', { name: 'tidy' }]);
    expect((await agent.trial('New.')).transcript.diff).toBe('');
    const { context } = box.api.requests.at(-1);
    expect(context).toContain('Global rules.');
    expect(context).toContain('Skill body.');
    expect(context).not.toContain('PLANTED');
  });
});

describe('text reaches the model exactly', () => {
  const texts = {
    'at-words, backticks and a leading slash':
      '/init @param `@README.md` a@b.com @./x \\@y\n```\n@Override\n```\n  two  spaces',
    'a leading dash': '--help me\n- one',
    "a command's own syntax": 'Run !{rm -rf x} on @{notes.md} with {{args}} for @me, $& and """ too.\n\nEnd\n',
    'long lines, and many': `@a !{b}\n${'x'.repeat(5000)}\n${'日本語🙂'.repeat(900)}\n${'line\n'.repeat(2500)}end`,
  };
  test.each(Object.entries(texts))('with %s', async (_name, text) => {
    const box = await sandbox({ real, script: () => 'Fine.' });
    box.repo('app', {
      'GEMINI.md': 'Old.',
      'README.md': 'ATTACHED',
      'src/params.ts': 'ATTACHED',
      '.gitignore': '*.txt',
    });
    box.write(GLOBAL, 'Answer in one line.');
    const agent = agentFor(box.path('app/GEMINI.md'));
    await agent.helper(text);
    await agent.trial('New.', { task_input: text });

    const [helper, trial] = box.api.requests;
    expect(helper.prompt).toBe(text);
    expect(trial.prompt).toBe(text.trim());
    expect(helper.context).not.toMatch(/Answer in one line|Old\./);
    expect(helper.system.length).toBeLessThan(2000);
  });
});
