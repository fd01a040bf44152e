import { EXIT } from '../../core/errors.ts';
import type { Flags } from '../../jobs/defaults.ts';
import { examine, globalTarget } from '../../jobs/doctor.ts';
import { resolveOptions } from '../../jobs/options.ts';
import { printGate } from '../../report/terminal.ts';

export async function run(flags: Flags): Promise<number> {
  const target = globalTarget();
  let isHealthy = true;
  for await (const gate of examine(target, resolveOptions({ timeout: 90, ...flags }, target))) {
    printGate(gate);
    isHealthy &&= gate.passed;
  }
  return isHealthy ? EXIT.ok : EXIT.unmeasured;
}
