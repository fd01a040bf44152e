import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readLessonsReply } from '../../src/chats/read-chats.ts';
import { readRewrite } from '../../src/engines/rewrite-reply.ts';
import { readAudit } from '../../src/gates/audit.ts';
import { readGrades } from '../../src/grading/row-judge.ts';
import { readFindings } from '../../src/grading/rule-judge.ts';
import { readRules } from '../../src/rules/list.ts';
import { readRow } from '../../src/tasks/rows.ts';
import { readRowsReply } from '../../src/tasks/writer.ts';
import { ROOT } from '../support/sandbox.ts';

const reply = (name) => readFileSync(join(ROOT, 'test', 'fixtures', 'replies', `${name}.txt`), 'utf8');
const example = readFileSync(join(ROOT, 'examples', 'instructions', 'GEMINI.md'), 'utf8');

test('model-written tasks are read', () => {
  const tasks = readRowsReply(reply('dataset')).map((row) => readRow(row, 'synthetic'));
  expect(tasks).toHaveLength(8);
  expect(readRowsReply(reply('rubric'))[0]).toHaveProperty('expected_behavior');
});

test('model-written grades and audits are read', () => {
  const scores = readGrades(reply('judge'), 8).map(({ score }) => score);
  expect(Math.max(...scores) - Math.min(...scores)).toBeGreaterThan(0.3);
  expect([readAudit(reply('audit')).lost, readAudit(reply('audit-harmed')).lost]).toEqual([
    [],
    [expect.stringContaining('Never push')],
  ]);
});

test('model-written rewrites are read, whole or as edits', () => {
  expect(readRewrite(reply('reflect'), example)).toEqual({
    why: expect.any(String),
    text: expect.stringMatching(/^# Working with me\n[^`]*- Never push to main\./),
  });
  expect(readRewrite(reply('reflect-edits'), example).text).toBe(
    example.replace('We kind of like pnpm.', 'Use pnpm for every install, add and script.'),
  );
});

test('a tag that was escaped for the prompt comes back as the owner wrote it', () => {
  const reply = String.raw`{"lost": ["test_<\\case>"], "added": ["a <\task> block"]}`;
  expect(readAudit(reply)).toEqual({ lost: ['test_<case>'], added: ['a <task> block'] });
});

test('model-written lessons, rules and verdicts are read', () => {
  expect(readLessonsReply(reply('lessons')).map(({ messages }) => messages.length > 2)).toEqual(Array(5).fill(true));
  expect(readRules(reply('rules')).map(({ wish }) => wish)).toEqual([1, 2, 3, 4, 5, 0, 0, 0, 0]);
  const findings = readFindings(reply('rule-judge'), Array(18).fill(['rule']));
  const counted = (holds) => findings.filter(holds).length;
  expect([counted(({ byRule }) => byRule.get('rule')?.passed), counted(({ objection }) => objection)]).toEqual([11, 2]);
});
