import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runShell } from '../../src/core/process.ts';
import { findSecrets } from '../../src/core/secrets.ts';
import { estimateMean, standardError } from '../../src/core/statistics.ts';
import { readRecord } from '../../src/core/stored.ts';
import { printable } from '../../src/core/text.ts';
import { encodeLike, readTextFile } from '../../src/core/text-file.ts';
import { fc, forAll, textOf } from '../support/property.ts';
import { isRunning, sandbox } from '../support/testing.ts';

const SAVED_AS = {
  plain: (text) => Buffer.from(text),
  'BOM and CRLF': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`),
  'UTF-16LE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

describe('text files', () => {
  test.each(Object.entries(SAVED_AS))(
    '%s reads like a clean file, and new text is saved the same way',
    async (_name, save) => {
      const box = await sandbox();
      await forAll(textOf('a', '\n', '日本', '🙂', ' ', '$&', '\ufffd'), textOf('b', '\n', 'é'), async (old, next) => {
        const { bytes, text } = readTextFile(box.write('file', save(`x\n${old}`)), 1000);
        expect(text).toBe(`x\n${old}`);
        expect(encodeLike(bytes, next)).toEqual(save(next));
      });
    },
  );

  test('an unchanged line of a mixed file keeps its own line end', () => {
    expect(encodeLike(Buffer.from('a\r\nb\nc\r\n'), 'a\nb\nnew\nc\n').toString()).toBe('a\r\nb\nnew\r\nc\r\n');
  });

  test('blank and repeated lines keep their own ends too, and a changed line takes that of the old one', () => {
    const saved = '---\nname: a\n---\r\n\r\nOld.\r\n\nb\n';
    expect(encodeLike(Buffer.from(saved), '---\nname: a\n---\n\nNew.\n\nb\n').toString()).toBe(
      saved.replace('Old', 'New'),
    );
  });

  test('Latin-1, binary and oversized files are refused with the cause', async () => {
    const box = await sandbox();
    expect(() => readTextFile(box.write('a', Buffer.from('café', 'latin1')), 1024)).toThrow(/Save it as UTF-8/);
    expect(() => readTextFile(box.write('b', Buffer.from([65, 0, 66])), 1024)).toThrow(/binary/);
    expect(() => readTextFile(box.write('c', 'x'.repeat(1025)), 1024)).toThrow(/the limit is 1 KB/);
  });
});

test('no text can steer a terminal', () =>
  forAll(fc.string({ unit: 'binary' }), textOf('\x1b[2J', '\x9b', '\r', '\x07', '\u202e'), async (any, hostile) => {
    expect(printable(any + hostile).replace(/[\n\t]/g, '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }));

test("the interval is Student's", () => {
  // Mean 3, standard error √0.5, and t(0.975, 4) = 2.776.
  const { low, high, confidence } = estimateMean([1, 2, 3, 4, 5], 0.025, 0);
  expect([low, high, confidence]).toEqual([expect.closeTo(1.0368, 3), expect.closeTo(4.9632, 3), 95]);
  const quantile = (size) => {
    const values = Array.from({ length: size }, (_, at) => at % 2);
    const { high, mean } = estimateMean(values, 0.01, 0);
    return (high - mean) / standardError(values);
  };
  expect([2, 3, 13, 31, 10_001].map(quantile)).toEqual(
    [31.821, 6.965, 2.681, 2.457, 2.327].map((t) => expect.closeTo(t, 2)),
  );
});

describe('secrets', () => {
  const filler = 'a1B2c3D4e5'.repeat(4);
  test.each([
    `key AIza${filler.slice(0, 35)}`,
    `ya29.${filler}`,
    `AKIA${'Q7'.repeat(8)}`,
    `Authorization: Bearer ${filler}`,
    'password: hunter2hunter2',
    `ghp_${filler.slice(0, 36)}`,
    `xoxb-${filler}`,
    `npm_${filler}`,
    `sk_live_${filler}`,
    'postgres://app:s3cr3tpw@db.example.com/app',
  ])('finds %s', async (text) => expect(findSecrets(text)).not.toEqual([]));

  test.each([
    'Never print a password or an API key.',
    'password: $DB_PASSWORD',
    'Use a bearer token from the vault.',
    'password: string',
  ])('lets %s through', async (text) => expect(findSecrets(text)).toEqual([]));
});

test('a time-out ends grandchildren too', async () => {
  const { stdout, timedOut } = await runShell('sleep 60 & echo $!; wait', { timeoutMs: 1000 });
  expect(timedOut).toBe(true);
  await expect.poll(() => isRunning(Number(stdout))).toBe(false);
});

test("a killed run's scratch folder goes at the next start, and a live one's stays", async () => {
  const box = await sandbox();
  const dead = Number((await runShell('echo $$', {})).stdout);
  for (const pid of [dead, process.pid]) mkdirSync(join(box.tmp, `gemini-evolve-${pid}-abcdef`));
  await box.cli(['runs']);
  expect(box.list(box.tmp)).toEqual([`gemini-evolve-${process.pid}-abcdef`]);
});

test('a record from a later release is refused, not misread', async () => {
  const box = await sandbox();
  expect(() => readRecord(box.write('run.json', '{"format_version": 3}'))).toThrow(/later release/);
});
