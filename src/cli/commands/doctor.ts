import { EXIT } from '../../core/errors.ts';
import type { Flags } from '../../jobs/defaults.ts';
import { examine } from '../../jobs/doctor.ts';
import { resolveOptions } from '../../jobs/options.ts';
import { printGate } from '../../report/terminal.ts';
import { loadTarget } from '../../targets/load.ts';

export async function run(path: string | undefined, flags: Flags): Promise<number> {
  const target = path === undefined ? undefined : loadTarget(path);
  const options = resolveOptions({ timeout: 90, ...flags }, target ?? { place: {}, maxBytes: 0 });
  let isHealthy = true;
  for await (const gate of examine(target, options)) {
    printGate(gate);
    isHealthy &&= gate.passed;
  }
  return isHealthy ? EXIT.ok : EXIT.unmeasured;
}
