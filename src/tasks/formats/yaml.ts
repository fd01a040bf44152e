import { EVENT_ID, FAILSAFE_SCHEMA, mergeTag, nullCoreTag, parseEvents, YAMLException } from 'js-yaml';
import { lineAt } from '../../core/text.ts';
import { loadYaml, RunawayYaml } from '../../core/yaml.ts';
import { LineError, type RawRows } from './format.ts';

/** Every value stays text, so that `value: 1.10` is not read as 1.1. */
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

/** A YAML list of rows. */
export function readYamlRows(text: string): RawRows {
  try {
    const rows = loadYaml(text, { schema: SCHEMA }).flatMap((document) => document ?? []);
    return { rows, lineOf: (row) => lineAt(text, rowOffsets(text)[row] ?? 0) };
  } catch (error) {
    if (error instanceof RunawayYaml) throw new LineError(lineAt(text, text.indexOf('*')), error.message);
    if (!(error instanceof YAMLException)) throw error;
    throw new LineError((error.mark?.line ?? 0) + 1, `not valid YAML (${error.reason})`);
  }
}

/** A row is an item of a document's list, or a document that is a mapping. */
function rowOffsets(text: string): number[] {
  const offsets: number[] = [];
  const open: number[] = [];
  for (const event of parseEvents(text, {})) {
    if (event.type === EVENT_ID.POP) {
      open.pop();
      continue;
    }
    const isRow =
      open.length === 2 ? open[1] === EVENT_ID.SEQUENCE : open.length === 1 && event.type === EVENT_ID.MAPPING;
    if (isRow && event.type !== EVENT_ID.DOCUMENT)
      offsets.push(
        'start' in event ? event.start : Math.max(event.anchorStart, 'valueStart' in event ? event.valueStart : 0),
      );
    if (event.type !== EVENT_ID.SCALAR && event.type !== EVENT_ID.ALIAS) open.push(event.type);
  }
  return offsets;
}
