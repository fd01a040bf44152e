import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from '@decimalturn/toml-patch';
import { filesBelow } from '../../src/core/paths.ts';
import { roleOf } from './simulated-model.ts';

const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');

/** Does for `bin/gemini` the little of the real CLI's work that statistics and faults need. */
export async function answerStandIn({ args, cwd, home, input, pid }, model, respond) {
  if (args.includes('--version')) return { exit: 0, stdout: '0.72.0\n' };
  if (args.includes('--help')) return { exit: 0, stdout: model.cannotReplay ? '' : '--session-file' };
  const option = (flag) => args[args.indexOf(flag) + 1];
  const configs = [join(home, '.gemini'), join(cwd, '.gemini')];
  const prompt = expandCommand(input, configs, cwd);
  const skill =
    model.wantsSkill(prompt) &&
    configs.flatMap((config) => filesBelow(join(config, 'skills'))).find((path) => path.endsWith('SKILL.md'));
  const context = [join(home, '.gemini', 'GEMINI.md'), join(cwd, 'GEMINI.md'), skill || []]
    .flat()
    .map(withImports)
    .join('\n');
  const request = {
    model: option('-m'),
    role: roleOf(prompt),
    prompt,
    context,
    args,
    cwd,
    home,
    pid,
    results: [],
    earlier: read(option('--session-file')),
  };

  const reply = (await respond(request)) ?? { text: model.reply(request) };
  if ('exit' in reply) return reply;
  if (reply.error) {
    const [code, stated, details = []] = reply.error;
    const message = JSON.stringify(details).includes('PerDay')
      ? 'You have exhausted your daily quota on this model.'
      : stated;
    return {
      exit: code === 404 ? 1 : code % 256,
      stderr: JSON.stringify({ error: { type: 'Error', message, code } }, null, 2),
    };
  }
  const answeredBy = reply.model ?? request.model;
  const total = Math.round((context.length + prompt.length + reply.text.length) / 4);
  if (option('-o') === 'json') {
    const stats = {
      models: { [answeredBy]: { api: { totalRequests: reply.requests ?? 1, totalErrors: 0 }, tokens: { total } } },
    };
    return { exit: 0, stdout: JSON.stringify({ response: reply.text, stats }, null, 2) };
  }
  const name = skill && /^name: (.*)$/m.exec(read(skill))[1];
  const events = [
    ...(name
      ? [
          { type: 'tool_use', tool_name: 'activate_skill', tool_id: '1', parameters: { name } },
          { type: 'tool_result', tool_id: '1', status: 'success' },
        ]
      : []),
    { type: 'message', role: 'assistant', content: reply.text, delta: true },
    {
      type: 'result',
      status: 'success',
      stats: { total_tokens: total, models: { [answeredBy]: { total_tokens: total } } },
    },
  ];
  return { exit: 0, stdout: events.map((event) => JSON.stringify(event)).join('\n') };
}

function withImports(path) {
  return read(path).replace(/^@(\S+\.md)$/gm, (_, name) => withImports(join(dirname(path), name)));
}

function expandCommand(input, configs, cwd) {
  const [, name = '', typed] = /^\/(\S+)\s*([\s\S]*)$/.exec(input) ?? [];
  const file = configs.map((config) => join(config, 'commands', `${name.replaceAll(':', '/')}.toml`)).find(existsSync);
  if (!file) return input;
  const { prompt } = parse(read(file));
  const filled = prompt.includes('{{args}}')
    ? prompt.replaceAll('{{args}}', () => typed)
    : `${prompt}${typed && `\n\n${input}`}`;
  return filled.replace(/@\{([^}]+)\}/g, (_, path) => read(join(cwd, path)));
}
