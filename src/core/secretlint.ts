import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';

// The profiler is always on, keeps every mark and searches them all at each new one: scans would grow ever slower.
secretLintProfiler.mark = () => {};

// Without the comment filter, text cannot switch the scan off with "secretlint-disable".
const SCANNERS = rules
  .filter((rule) => !rule.meta.id.endsWith('filter-comments'))
  .map((rule) => ({ id: rule.meta.id, rule }));

export async function scan(text: string): Promise<string[]> {
  const { messages } = await lintSource({
    source: { content: text, filePath: 'text.md', contentType: 'text' },
    options: { config: { rules: SCANNERS }, noPhysicFilePath: true },
  });
  return messages.map(({ range }) => text.slice(range[0], range[1]));
}
