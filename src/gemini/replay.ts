import type { Turn } from '../core/task.ts';

export const REPLAY_FILE = '.gemini/earlier-turns.json';

/** A chat file that `--session-file` puts before the prompt. */
export function replayFile(history: Turn[]): string {
  const timestamp = new Date(0).toISOString();
  const messages = history.map(({ role, content }, at) =>
    role === 'user'
      ? { id: `turn-${at}`, timestamp, type: 'user', content: [{ text: content }] }
      : { id: `turn-${at}`, timestamp, type: 'gemini', content },
  );
  return JSON.stringify({ sessionId: 'replay', projectHash: 'replay', messages });
}
