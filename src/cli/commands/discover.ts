import { projectPaths } from '../../core/config.ts';
import { EXIT } from '../../core/errors.ts';
import { grouped } from '../../core/text.ts';
import { geminiHome } from '../../gemini/home.ts';
import type { Flags } from '../../jobs/defaults.ts';
import { printErr, printJson, printOut } from '../../report/console.ts';
import { printColumns } from '../../report/table.ts';
import { discover } from '../../targets/discover.ts';
import { checkType } from '../target-type.ts';

export function run({ type, json }: Flags): number {
  const found = discover(checkType(type));
  if (json) {
    printJson(found.map(({ maxSize, ...rest }) => ({ ...rest, max_size: maxSize })));
  } else if (found.length) {
    const rows = found.flatMap(({ type: kind, path, size, maxSize, problems }) => {
      const notes = [...problems, ...(size > maxSize ? ['Over its cap: try "evolve --goal shrink".'] : [])];
      const lines = notes.flatMap((note) => note.split('\n'));
      return [
        [kind, `${grouped(size)} / ${grouped(maxSize)}`, path],
        ...lines.map((line, at) => ['', '', `  ${at && line.startsWith(' ') ? '' : '! '}${line}`]),
      ];
    });
    printColumns(['Type', 'Bytes / cap', 'Path'], rows);
  } else {
    printOut(`No ${type ?? 'evolvable'} targets found.`);
    printErr(
      `Looked in ${[geminiHome(), ...projectPaths()].join(', ')}. GEMINI_EVOLVE_PROJECT_PATHS names other project folders.`,
    );
  }
  return EXIT.ok;
}
