import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';

// The profiler is always on, keeps every mark and searches them all at each new one: scans would grow ever slower.
secretLintProfiler.mark = () => {};

// Without the comment filter, text cannot switch the scan off with "secretlint-disable".
const SCANNERS = rules
  .filter((rule) => !rule.meta.id.endsWith('filter-comments'))
  .map((rule) => ({ id: rule.meta.id, rule }));

/** What the preset misses. */
const MORE_SECRETS = [
  /AIza[\w-]{30,}/g,
  /\bya29\.[\w.-]{20,}/g,
  /\b(?:AKIA|ASIA)[0-9A-Z]{16}\b/g,
  /\bsk-(?=[\w-]{0,80}\d)[\w-]{20,}/g,
  /\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----/g,
  /\bbearer\s+(?=[\w.~+/-]{0,80}\d)[\w.~+/-]{16,}/gi,
  /:\/\/[^\s/:@]{1,80}:(?![$<{]|password@)[^\s/@]{4,80}@/gi,
  /(?:password|passwd|passphrase)["']?\s{0,3}[:=]\s{0,3}["']?(?![$<{*`]|string\b|process\.|os\.)[^\s"']{6,}/gi,
  /(?:password|passphrase) is ["']?(?=\S{0,40}\d)\S{6,}/gi,
  /(?:secret|token|api[_ -]?key|access[_-]?key)["']?\s{0,3}[:=]\s{0,3}["']?(?=[\w+/-]{0,80}\d)[\w+/=-]{12,}/gi,
];

/** The stretches of `text` that look like credentials. */
export async function findSecrets(text: string): Promise<string[]> {
  const { messages } = await lintSource({
    source: { content: text, filePath: 'text.md', contentType: 'text' },
    options: { config: { rules: SCANNERS }, noPhysicFilePath: true },
  });
  return [
    ...messages.map(({ range }) => text.slice(range[0], range[1])),
    ...MORE_SECRETS.flatMap((pattern) => text.match(pattern) ?? []),
  ];
}
