import { basename } from 'node:path';
import { requestFor } from './behaviours.ts';
import { jsonl } from './sandbox.ts';

let written = 0;

/** Writes a chat as Gemini CLI does. A turn is the user's words, or `[words, reply, tool calls]`. Later ones are newer. */
export function writeChat(box, turns, { project = 'app', kind = 'main', old = false, path = undefined } = {}) {
  const messages = turns.flatMap((turn, at) => {
    const [text, reply = 'Sure.', toolCalls] = typeof turn === 'string' ? [turn] : turn;
    return [
      { id: `u${at}`, type: 'user', content: [{ text }] },
      { id: `g${at}`, type: 'gemini', content: reply, toolCalls },
    ];
  });
  const header = { sessionId: 's', kind };
  const name = `session-2027-01-01T10-${String(++written).padStart(5, '0')}.json${old ? '' : 'l'}`;
  box.write(`.gemini/tmp/${basename(project)}/.project_root`, box.path(project));
  return box.write(
    path ?? `.gemini/tmp/${basename(project)}/chats/${name}`,
    old ? JSON.stringify({ ...header, messages }, null, 2) : jsonl([header, ...messages]),
  );
}

/** A chat in which the agent misses one of the simulated behaviours at the second request, and is corrected. */
export function writeCorrectedChat(box, behaviour, ticket, settings = {}) {
  const request = [requestFor(ticket, [behaviour]), `To ${behaviour.ask}, I would go my usual way.`];
  return writeChat(
    box,
    [`Look at ticket ${ticket} with me.`, request, `No, go with ${behaviour.marker}${settings.where ?? ''}.`],
    settings,
  );
}
