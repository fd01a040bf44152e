/** What secretlint's preset misses. */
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
  // Loaded on first use: eval and dry runs scan nothing.
  const { scan } = await import('./secretlint.ts');
  return [...(await scan(text)), ...MORE_SECRETS.flatMap((pattern) => text.match(pattern) ?? [])];
}
