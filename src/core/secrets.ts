/** Keys that their issuers mark with a prefix. */
const PREFIXED_KEYS = [
  /AIza[\w-]{30,}|\bya29\.[\w.-]{20,}|\bGOCSPX-[\w-]{20,}/g,
  /\b(?:AKIA|ASIA)[0-9A-Z]{16}\b/g,
  /\b(?:gh[pousr]|github_pat|npm|hf|gsk|lin_api|shp(?:at|ca|pa|ss)|[sr]k_(?:live|test)|gl(?:sa|c)|dckr_pat|ntn|figd|ops|vc[piark])_(?=[\w-]{0,80}\d)[\w-]{20,}/g,
  /\b(?:sk|glpat|pypi|xox[abeoprs]|xapp|tskey)-(?=[\w-]{0,80}\d)[\w-]{20,}/g,
  /\b(?:SG|hv[sbr])\.[\w.-]{40,}|\bdapi[0-9a-f]{32}|hooks\.slack\.com\/services\/[\w/]{20,}/g,
  /(?<![\w-])eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}/g,
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY/g,
];

/** Any other value, where the words before it say what it is. */
const NAMED_VALUES = [
  /\b(?:bearer|authorization: basic)\s{1,3}(?=[\w.~+/-]{0,80}\d)[\w.~+/-]{16,}/gi,
  /:\/\/[^\s/:@]{1,80}:(?![$<{]|password@)[^\s/@]{4,80}@/gi,
  /(?:password|passwd|passphrase)["']?\s{0,3}[:=]\s{0,3}["']?(?![$<{*`]|string\b|process\.|os\.)[^\s"']{6,}/gi,
  /(?:password|passphrase) is ["']?(?=\S{0,40}\d)\S{6,}/gi,
  /(?:secret|token|api[_ -]?key|access[_-]?key)["']?\s{0,3}[:=]\s{0,3}["']?(?=[\w+/-]{0,80}\d)[\w+/=-]{12,}/gi,
];

/** The stretches of `text` that look like credentials. */
export function findSecrets(text: string): string[] {
  return [...PREFIXED_KEYS, ...NAMED_VALUES].flatMap((pattern) => text.match(pattern) ?? []);
}
