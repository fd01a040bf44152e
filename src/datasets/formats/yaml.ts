import { isSeq, parseAllDocuments, type Range } from 'yaml';
import { LineError, lineAt, type RawRows } from './format.ts';

/** A YAML list of rows. */
export function readYamlRows(text: string): RawRows {
  // Every value stays text, so that `value: 1.10` is not read as 1.1.
  const documents = parseAllDocuments(text, {
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    prettyErrors: false,
    logLevel: 'error',
  });
  const found = documents.flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new LineError(lineAt(text, error.pos[0]), `not valid YAML (${error.message})`);
    const nodes: ({ range: Range } | null)[] = isSeq(document.contents) ? document.contents.items : [document.contents];
    return [document.toJS({ maxAliasCount: 100_000 }) ?? []]
      .flat()
      .map((row, at) => ({ row, offset: nodes[at]?.range[0] ?? 0 }));
  });
  return { rows: found.map(({ row }) => row), lineOf: (row) => lineAt(text, found[row]?.offset ?? 0) };
}
