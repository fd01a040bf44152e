import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { roleOf } from '../support/simulated-model.ts';

/** As much of OpenAI's Responses API as Codex CLI needs, on loopback. `answer` gives a text, or `{ command }` to run. */
export async function startResponsesApi(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = incoming.url.endsWith('/responses') && (await json(incoming).catch(() => undefined));
    if (!body) return response.writeHead(404).end();
    const request = { ...readRequest(body), authorization: incoming.headers.authorization };
    requests.push(request);
    const events = [
      { type: 'response.created', response: { id: 'r' } },
      { type: 'response.output_item.done', item: itemOf(answer(request)) },
      { type: 'response.completed', response: { id: 'r' } },
    ];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { requests, url: `http://127.0.0.1:${server.address().port}/v1`, close: () => server.close() };
}

function readRequest({ input }) {
  const messages = input.flatMap(({ role, content }) => (role ? content.map(({ text }) => text).join('\n') : []));
  const results = input.flatMap(({ output }) => output ?? []);
  const prompt = messages.pop();
  return { role: roleOf(prompt), prompt, results, context: [...messages, ...results].join('\n') };
}

function itemOf(reply) {
  if (typeof reply === 'string')
    return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: reply }] };
  const args = JSON.stringify({ cmd: reply.command });
  return { type: 'function_call', call_id: 'c', name: 'exec_command', arguments: args };
}
