import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { quote, readJson, unquote } from '../../src/calls/helper-prompt.ts';
import { readCallResult } from '../../src/gemini/call-result.ts';
import { readChat } from '../../src/gemini/chats.ts';
import { classify } from '../../src/gemini/errors.ts';
import { parseJsonOutput } from '../../src/gemini/json-output.ts';
import { parseStreamOutput } from '../../src/gemini/stream-output.ts';
import { fc, forAll, textOf } from '../support/property.ts';
import { jsonl } from '../support/sandbox.ts';
import { occurrences } from '../support/testing.ts';

const EVENTS = [
  { type: 'init' },
  { type: 'message', role: 'user', content: 'Hi' },
  { type: 'message', role: 'assistant', content: 'Looking.', delta: true },
  { type: 'tool_use', tool_name: 'activate_skill', tool_id: 'a', parameters: { name: 'pr' } },
  { type: 'tool_use', tool_name: 'read_file', tool_id: 'b', parameters: {} },
  { type: 'something-new' },
  { type: 'tool_result', tool_id: 'b', status: 'error', error: { message: 'Missing.' } },
  { type: 'tool_result', tool_id: 'a', status: 'success', output: 'Loaded.' },
  { type: 'message', role: 'assistant', content: 'Hel', delta: true },
  { type: 'message', role: 'assistant', content: 'lo.', delta: true },
  {
    type: 'result',
    status: 'success',
    stats: { total_tokens: 7, models: { spent: { total_tokens: 0 }, flash: { total_tokens: 7 } } },
  },
];

describe("the CLI's output", () => {
  test('a stream gives the last turn, paired tool calls and activated skills', () => {
    expect(parseStreamOutput(`Warning: old terminal\n${jsonl(EVENTS)}`)).toMatchObject({
      answer: 'Hello.',
      models: ['flash'],
      requests: 2,
      tokens: 7,
      trace: {
        skills: ['pr'],
        tools: [
          { status: 'success', output: 'Loaded.' },
          { status: 'error', output: 'Missing.' },
        ],
      },
    });
  });

  test('a stream that is cut off anywhere is a fault, never an answer', () => {
    const whole = jsonl(EVENTS).trim();
    return forAll(fc.nat(whole.length - 1), async (length) => {
      const result = { exitCode: 0, stdout: whole.slice(0, length), stderr: '', timedOut: false };
      expect(readCallResult(result, { trace: true, maxTurns: 10 }).fault.cause).toBe('empty');
    });
  });

  test('any answer is found in JSON between warnings', () =>
    forAll(textOf('{', '}', '\n', '"', '\u2028', 'a'), fc.constantFrom(0, 2), async (response, indent) => {
      const stdout = `Loaded {something}\n${JSON.stringify({ response, stats: {} }, null, indent)}\nBye`;
      expect(parseJsonOutput(stdout, '')).toMatchObject({ answer: response, complete: true });
    }));

  test.each([
    [1, 'You have exhausted your daily quota on this model.', 'quota'],
    [173, 'You have exhausted your capacity on this model. Your quota will reset after 7h2m3s.', 'quota'],
    [173, 'You have exhausted your capacity on this model. Your quota will reset after 20s.', 'rate-limit'],
    [173, 'You exceeded your current quota, please check your plan and billing details.', 'rate-limit'],
    [247, 'The model is overloaded.', 'service'],
    [1, 'request to https://oauth2.googleapis.com/token failed: getaddrinfo ENOTFOUND', 'service'],
    [1, 'Unknown arguments: admin-policy', 'setup'],
    [0, 'Both GOOGLE_API_KEY and GEMINI_API_KEY are set.', 'empty'],
    [
      1,
      'IneligibleTierError: This client is no longer supported for Gemini Code Assist for individuals',
      'retired-login',
    ],
    [173, '429 Your prepayment credits are depleted', 'quota'],
    [173, '429 {"reason": "QUOTA_EXHAUSTED"}', 'quota'],
    [173, '429 QUOTA_EXHAUSTED. Your quota will reset after 9s.', 'rate-limit'],
    [144, 'Request contains an invalid argument.', 'rejected'],
    [144, 'API key not valid. INVALID_ARGUMENT', 'auth'],
    [41, 'Manual authorization is required but the current session is non-interactive.', 'token-refresh'],
    [147, 'The API requires a quota project, which is not set by default.', 'auth'],
    [147, 'Verify your account to continue.', 'auth'],
  ])('exit %i with "%s" is %s', (exitCode, message, cause) => {
    expect(classify({ exitCode, stdout: '', stderr: message, timedOut: false }, undefined, 1).cause).toBe(cause);
  });
});

describe('helper prompts and replies', () => {
  test('quoted text cannot close its tag, and comes back exactly', () =>
    forAll(textOf('</current_text>', '<\\/current_text>', '<new_text>', '<', '\\', '/', 'a\n'), async (text) => {
      const quoted = quote('current_text', text);
      expect([occurrences(quoted, '</current_text>'), occurrences(quoted, '<new_text>')]).toEqual([1, 0]);
      expect(unquote(quoted)).toBe(`<current_text>\n${text}\n</current_text>`);
    }));

  const schema = z.object({ lost: z.array(z.string()) });
  const value = fc.record({ lost: fc.array(textOf('"', '}', ']', '\\', '{"lost": []}', 'a')) });

  test('JSON is found in prose and fences', () =>
    forAll(value, async (reply) => {
      expect(
        readJson(`See [1] and {this}:\n\`\`\`json\n${JSON.stringify(reply, null, 1)}\n\`\`\`\nDone.`, schema),
      ).toEqual(reply);
    }));

  test('a cut-off reply is never used, even after a whole example', () =>
    forAll(value, fc.nat(), async (reply, at) => {
      const json = JSON.stringify(reply);
      expect(
        readJson(`The form is {"lost": []}. Mine: ${json.slice(0, 1 + (at % (json.length - 1)))}`, schema),
      ).toBeUndefined();
    }));

  test('small slips are mended', () => expect(readJson("{lost: ['a',],}", schema)).toEqual({ lost: ['a'] }));
});

describe('a session file', () => {
  const user = (id, text, more) => ({ id, type: 'user', content: [{ text }], ...more });
  const typedIn = (...entries) =>
    readChat(jsonl([{ sessionId: 's', kind: 'main' }, ...entries]).split('\n')).turns.map(({ typed }) => typed);

  test("holds only the user's own words", () => {
    const expanded = user('b', 'explain @a.md with its content', { displayContent: [{ text: 'explain @a.md' }] });
    const toolResult = { id: 'c', type: 'user', content: [{ functionResponse: {} }] };
    expect(typedIn(user('a', '<session_context>x</session_context>'), expanded, toolResult, user('d', 'no'))).toEqual([
      'explain @a.md',
      'no',
    ]);
  });

  test('is replayed through repeats, patches, rewinds and replacements', () => {
    const three = [user('a', 'one'), user('b', 'two'), user('c', 'three')];
    expect(typedIn(...three, user('a', 'uno'))).toEqual(['uno', 'two', 'three']);
    expect(typedIn(...three, { $rewindTo: 'b' })).toEqual(['one']);
    expect(
      typedIn(...three, { $patch: { removeIds: ['b'], orderIds: ['c', 'a'], updates: [{ id: 'a', content: 'uno' }] } }),
    ).toEqual(['three', 'uno']);
    expect(typedIn(...three, { $set: { messages: [user('z', 'only')] } })).toEqual(['only']);
  });

  test('of any content never throws', () =>
    forAll(fc.array(fc.jsonValue()), async (entries) => {
      expect(() => readChat(jsonl([{ sessionId: 's' }, ...entries]).split('\n'))).not.toThrow();
    }));
});
