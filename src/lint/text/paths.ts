import { orUndefined } from '../../core/errors.ts';
import { uniqueBy } from '../../core/lists.ts';
import type { Command } from './commands.ts';
import type { Snippet } from './snippets.ts';

/** Something in a text that has the form of a relative path. */
export interface PathMention {
  written: string;
  /** Without a line number, an anchor or escapes. */
  path: string;
  /**
   * How sure its place makes it that the text means a file that exists. A `link` is one by its syntax. What is only
   * `possible`, such as an argument of a command, counts only if git knows that the project once had it.
   */
  claim: 'link' | 'likely' | 'possible';
  /** The folders that a `cd` before it led to. */
  visited: string[];
  snippet: Snippet;
}

/** No glob, placeholder, variable, URL, option, package scope, or path from the root or the home. */
const RELATIVE_PATH = /^(?![/@+-])[\p{L}\p{M}\p{N}_.@+/-]{2,300}$/u;
/** The same with what routes and documents have in their names: `app/(shop)/[id]/page.tsx`, `My notes.md`. */
const UNUSUAL_PATH = /^(?![/@+ -])[\p{L}\p{M}\p{N}_.@+/()[\] -]{2,300}$/u;
const PLACE_IN_FILE = /(?:#.*|::?[\w:-]+(?:\(\))?)$/;
const FILE_EXTENSION =
  /[^/.]\.(?:[cm]?[jt]sx?|json[cl5]?|ya?ml|toml|ini|cfg|conf|xml|mdx?|mdc|rst|txt|csv|html?|s?css|less|vue|svelte|astro|pyi?|ipynb|rb|erb|go|rs|java|kts?|gradle|scala|swift|mm?|cc?|cpp|hp?p?|cs|csproj|php|exs?|lua|dart|zig|sh|bash|zsh|ps1|bat|sql|prisma|proto|graphql|tf|nix|png|svg|jpe?g|gif|pdf)$/;
const TAKES_A_FILE = /^(?:node|tsx|ts-node|deno|python3?|ruby|bash|sh|zsh|source|cat)$/;

export function hasFileExtension(path: string): boolean {
  return FILE_EXTENSION.test(path);
}

export function pathsIn(snippets: Snippet[], commands: Command[]): PathMention[] {
  const all = [...snippets.flatMap(inSnippet), ...commands.flatMap(inCommand)];
  const surestFirst = ['link', 'likely', 'possible'].flatMap((claim) => all.filter((one) => one.claim === claim));
  return uniqueBy(surestFirst, ({ path, snippet }) => `${snippet.line} ${path}`);
}

function inSnippet(snippet: Snippet): PathMention[] {
  const { type, text } = snippet;
  if (type === 'link') {
    const file = text.replace(/[#?].*/, '');
    return mention(text, 'link', snippet, { path: orUndefined(() => decodeURI(file)) ?? file, form: UNUSUAL_PATH });
  }
  if (type === 'include') return mention(text, 'link', snippet, { form: UNUSUAL_PATH });
  if (type === 'code') {
    const plain = mention(text, 'likely', snippet);
    return plain.length || !hasFileExtension(text) ? plain : mention(text, 'possible', snippet, { form: UNUSUAL_PATH });
  }
  if (type === 'shell') return [];
  return text.split(/[\s,;、，（）「」]+/).flatMap((word) => {
    const bare = word.slice(0, 400).replace(/^[("'“*]+|[)"'”*.:!?]+$/g, '');
    // In running text, "and/or" and "client/server" are words.
    const isFile = hasFileExtension(bare.replace(PLACE_IN_FILE, ''));
    if (!isFile && !bare.endsWith('/') && bare.split('/').length < 2) return [];
    return mention(bare, type === 'words' && (isFile || bare.endsWith('/')) ? 'likely' : 'possible', snippet);
  });
}

function inCommand({ words, visited, snippet }: Command): PathMention[] {
  if (snippet.type === 'words' || (snippet.type === 'code' && words.length === 1 && !visited.length)) return [];
  const [program = ''] = words;
  return words.flatMap((word, at) => {
    const isRun = at === 0 ? word.startsWith('./') || word.endsWith('.sh') : at === 1 && TAKES_A_FILE.test(program);
    const claim = isRun && hasFileExtension(word) ? 'likely' : 'possible';
    return mention(word, claim, snippet).map((one) => ({ ...one, visited }));
  });
}

function mention(
  written: string,
  claim: PathMention['claim'],
  snippet: Snippet,
  { path = written.slice(0, 400).replace(PLACE_IN_FILE, ''), form = RELATIVE_PATH } = {},
): PathMention[] {
  const isPath = form.test(path) && /\p{L}/u.test(path) && /[./]/.test(path) && !/\.\.\.|\/\//.test(path);
  return isPath ? [{ written, path, claim, visited: [], snippet }] : [];
}
