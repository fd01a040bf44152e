import { groupBy } from '../../core/lists.ts';
import type { Snippet } from './snippets.ts';

/** One program with its arguments. */
export interface Command {
  /** Without quotes, and without the variables that are set before the program. */
  words: string[];
  written: string;
  /** The folder that a `cd` on the same line led to. */
  folder?: string;
  /** Every folder that a `cd` before it in the same fence led to. */
  visited: string[];
  snippet: Snippet;
}

const TOKEN = /(?:"[^"]*"|'[^']*'|[^\s;|&])+|[;|&]+/g;
const BEFORE_THE_PROGRAM = /^(?:\w+=|(?:[$>%]|sudo|time|env|exec|corepack)$)/;
/** Without backticks, only these forms cannot be ordinary words. */
const IN_RUNNING_TEXT = /\b(?:(?:npm|pnpm|yarn|bun) run [\w:-]*\w|(?:npm|pnpm|yarn) install)(?![\w<{*:/-])/g;
const MOST_VISITED = 20;

export function commandsIn(snippets: Snippet[]): Command[] {
  const fences = groupBy(
    snippets.filter(({ type }) => type === 'shell'),
    ({ block }) => block,
  );
  return [
    ...[...fences.values()].flatMap((lines) => inSequence(beforeHereDocument(lines))),
    ...snippets.filter(({ type }) => type === 'code').flatMap((snippet) => inSequence([snippet])),
    ...snippets.filter(({ type }) => type === 'words').flatMap(inRunningText),
  ];
}

/** What follows `<<EOF` is data. */
function beforeHereDocument(lines: Snippet[]): Snippet[] {
  const at = lines.findIndex(({ text }) => /<<-?\s?['"]?\w/.test(text));
  return at < 0 ? lines : lines.slice(0, at + 1);
}

function inSequence(lines: Snippet[]): Command[] {
  let visited: string[] = [];
  return lines.flatMap((snippet) => {
    let folder: string | undefined;
    return splitCommands(snippet.text).map((part) => {
      const command = { ...part, folder, visited, snippet };
      const [program, destination = '~'] = part.words;
      if (program === 'cd') {
        folder = folder ? `${folder}/${destination}` : destination;
        visited = [...visited.slice(-MOST_VISITED), destination];
      }
      return command;
    });
  });
}

function inRunningText(snippet: Snippet): Command[] {
  return (snippet.text.match(IN_RUNNING_TEXT) ?? []).map((written) => ({
    words: written.split(' '),
    written,
    visited: [],
    snippet,
  }));
}

/** The commands of one line, up to its comment. Texts hold half-written shell, so nothing is refused. */
export function splitCommands(line: string): Pick<Command, 'words' | 'written'>[] {
  const groups: RegExpExecArray[][] = [[]];
  for (const token of line.matchAll(TOKEN)) {
    const group = groups.at(-1) ?? [];
    if (token[0].startsWith('#')) break;
    if (/^[;|&]/.test(token[0])) groups.push([]);
    else if (group.length || !BEFORE_THE_PROGRAM.test(token[0])) group.push(token);
  }
  return groups.flatMap((tokens) => {
    const [first, last] = [tokens[0], tokens.at(-1)];
    if (!first || !last) return [];
    return {
      words: tokens.map(([word]) => word.replace(/["']|^\(|\)$/g, '')),
      written: line.slice(first.index, last.index + last[0].length),
    };
  });
}
