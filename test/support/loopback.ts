import { once } from 'node:events';
import { createServer } from 'node:http';
import { json, text as textOf } from 'node:stream/consumers';
import { roleOf, SimulatedModel } from './simulated-model.ts';
import { answerStandIn } from './stand-in.ts';

/**
 * Serves the simulated model on loopback: as the Gemini API, for the real CLI, and to the stand-in executable.
 * Unless `scriptsRules` is set, the model lists the rules itself, so that a script need not.
 * `script(request)` may answer in the model's place, with a string or with:
 *   { call: [name, args] }  a tool call        { error: [status, message, details] }  an API error
 *   { finish: reason }      an empty reply     { cut: true }  a cut connection
 *   { exit, stdout, stderr }  for the stand-in, what it prints and how it exits
 */
export async function startModel({ script = (_request) => undefined, scriptsRules = false, ...settings } = {}) {
  const model = new SimulatedModel(settings);
  const api = { model, script, scriptsRules, writesTasks: true, requests: [] };
  const respond = async (request) => {
    api.requests.push(request);
    if (request.role === 'dataset' && !api.writesTasks) return { text: '[]' };
    const scripted = await (request.role === 'rules' && !api.scriptsRules ? undefined : api.script(request));
    return typeof scripted === 'string' ? { text: scripted } : scripted;
  };
  const server = createServer(async (incoming, response) => {
    const isStandIn = incoming.url === '/stand-in';
    const body = await (isStandIn ? textOf : json)(incoming).catch(() => undefined);
    if (!body) return response.destroy();
    if (isStandIn) {
      const [pid, cwd, home, input, ...args] = body.split('\0').slice(0, -1);
      const call = { pid: Number(pid), cwd, home: home || undefined, input, args };
      const { exit = 0, stdout = '', stderr = '' } = await answerStandIn(call, model, respond);
      return response.end(`${exit}\n${stderr}\0${stdout}`);
    }
    const request = readRequest(incoming.url, body);
    send(response, (await respond(request)) ?? unscripted(model, request));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return Object.assign(api, {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}

function readRequest(url, body) {
  const parts = body.contents.flatMap((content) => (content.role === 'user' ? content.parts : []));
  const texts = parts.flatMap(({ text }) => text ?? []);
  const results = parts.flatMap(({ functionResponse }) =>
    functionResponse ? [Object.values(functionResponse.response).join('\n')] : [],
  );
  const system = (body.systemInstruction?.parts ?? []).map(({ text }) => text).join('');
  const isContext = (text) => text.startsWith('<session_context>');
  const prompt = texts.filter((text) => !isContext(text)).join('');
  return {
    model: /models\/([^:]+)/.exec(url)?.[1],
    role: roleOf(prompt),
    prompt,
    system,
    results,
    turns: body.contents.map(({ role, parts: own }) => [
      role,
      own.flatMap(({ text }) => (text && !isContext(text) ? text : [])).join(''),
    ]),
    context: [system, ...texts.filter(isContext), ...results].join('\n'),
    tools: (body.tools ?? []).flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
  };
}

function unscripted(model, request) {
  const skill = [...request.system.matchAll(/<name>([^<]+)<\/name>\s*<description>[\s\S]*?<location>([^<]*)/g)].find(
    ([, , location]) => !location.includes('builtin'),
  )?.[1];
  const activates = skill && !request.results.length && model.wantsSkill(request.prompt);
  return activates ? { call: ['activate_skill', { name: skill }] } : { text: model.reply(request) };
}

function send(response, { text = '', call, error, finish = 'STOP', cut }) {
  if (cut) return response.destroy();
  if (error) {
    const [code, message, details] = error;
    return response
      .writeHead(code, { 'content-type': 'application/json' })
      .end(JSON.stringify({ error: { code, message, details } }));
  }
  const parts = call ? [{ functionCall: { name: call[0], args: call[1] } }] : [{ text }];
  const usageMetadata = { promptTokenCount: 900, candidatesTokenCount: 100, totalTokenCount: 1000 };
  const event = {
    candidates: [{ content: { role: 'model', parts }, ...(finish && { finishReason: finish }) }],
    usageMetadata,
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${JSON.stringify(event)}\n\n`);
}

const quotaFailure = (quotaId) => ({
  '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
  violations: [{ quotaId }],
});

export const API_ERRORS = {
  dailyQuota: {
    error: [429, 'You exceeded your current quota.', [quotaFailure('GenerateRequestsPerDayPerProjectPerModel')]],
  },
  perMinute: (seconds) => ({
    error: [
      429,
      `You exceeded your current quota. Please retry in ${seconds}s.`,
      [
        quotaFailure('GenerateRequestsPerMinutePerProjectPerModel'),
        { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${seconds}s` },
      ],
    ],
  }),
  noAccess: { error: [429, 'Quota exceeded for metric: generate_content_free_tier_requests, limit: 0'] },
  badKey: { error: [400, 'API key not valid. Please pass a valid API key.'] },
  unknownModel: { error: [404, 'models/nope is not found for API version v1beta'] },
  internal: { error: [500, 'Internal error'] },
};
