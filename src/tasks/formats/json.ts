import { type ParseError, parse, parseTree, printParseErrorCode } from 'jsonc-parser';
import { orUndefined } from '../../core/errors.ts';
import { lineAt } from '../../core/text.ts';
import { LineError, type RawRows } from './format.ts';

const LENIENT = { allowTrailingComma: true };

/** A JSON array, or one JSON object a line. */
export function readJsonRows(text: string): RawRows {
  const lines = text.split('\n').map((content, at) => ({ content: content.trim(), line: at + 1 }));
  const filled = lines.filter(({ content }) => content && !/^(?:#|\/\/)/.test(content));
  if (/^(?:\[|\/\*)/.test(filled[0]?.content ?? '')) {
    const rows = [parseFrom(text, 1)].flat();
    return { rows, lineOf: (row) => lineAt(text, parseTree(text, [], LENIENT)?.children?.[row]?.offset ?? 0) };
  }
  const spansLines = filled[0]?.content.startsWith('{') && !/\},?$/.test(filled[0].content);
  if (spansLines && /"(?:evals|tests)"\s{0,9}:\s{0,9}\[/.test(text))
    return { rows: [parseFrom(text, 1)], lineOf: () => 1 };
  if (filled[0]?.content === '{') {
    throw new LineError(
      filled[0].line,
      'a row is spread over several lines; write each on one line, or put all in a JSON array',
    );
  }
  return {
    rows: filled.map(({ content, line }) => parseFrom(content.replace(/,$/, ''), line)),
    lineOf: (row) => filled[row]?.line ?? 1,
  };
}

function parseFrom(json: string, firstLine: number): unknown {
  // The native parser is several times faster; the other allows comments and says where an error is.
  const strict = orUndefined(() => JSON.parse(json));
  if (strict !== undefined) return strict;
  const errors: ParseError[] = [];
  const value = parse(json, errors, LENIENT);
  const [first] = errors;
  if (!first) return value;
  throw new LineError(
    firstLine + lineAt(json, first.offset) - 1,
    `not valid JSON (${printParseErrorCode(first.error)}); check its quotes, commas and brackets`,
  );
}
