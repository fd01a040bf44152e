import { projectPaths } from '../../core/config.ts';
import { EXIT } from '../../core/errors.ts';
import { grouped } from '../../core/text.ts';
import { geminiHome } from '../../gemini/home.ts';
import { currentProject } from '../../gemini/place.ts';
import type { Flags } from '../../jobs/defaults.ts';
import { printErr, printJson, printOut } from '../../report/console.ts';
import { printColumns } from '../../report/table.ts';
import { type DiscoveredTarget, discoverForAllAgents } from '../../targets/discover.ts';
import { loadingLabel } from '../loading-label.ts';
import { checkType } from '../target-type.ts';

export function run({ type, json }: Flags): number {
  const found = discoverForAllAgents(checkType(type));
  if (json) {
    printJson(
      found.map(({ maxSize, otherAgent, ...rest }) => ({ ...rest, max_size: maxSize, other_agent: otherAgent })),
    );
  } else if (found.length) {
    printColumns(['Type', 'Bytes / cap', 'Gemini CLI', 'Path'], found.flatMap(rowsOf));
    if (found.some(({ otherAgent }) => otherAgent))
      printErr("Gemini CLI does not load another agent's file, and evolve-all and the triggers leave it out.");
  } else {
    const folders = new Set([currentProject() ?? [], geminiHome(), projectPaths()].flat());
    printOut(`No ${type ?? 'evolvable'} targets found.`);
    printErr(`Looked in ${[...folders].join(', ')}. GEMINI_EVOLVE_PROJECT_PATHS names other project folders.`);
  }
  return EXIT.ok;
}

function rowsOf(target: DiscoveredTarget): string[][] {
  const { type, path, size, maxSize, problems } = target;
  const notes = [...problems, ...(size > maxSize ? ['Over its cap: try "evolve --goal shrink".'] : [])];
  const lines = notes.flatMap((note) => note.split('\n'));
  return [
    [type, `${grouped(size)} / ${grouped(maxSize)}`, loadingLabel(target), path],
    ...lines.map((line, at) => ['', '', '', `  ${at && line.startsWith(' ') ? '' : '! '}${line}`]),
  ];
}
