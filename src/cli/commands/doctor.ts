import { EXIT } from '../../core/errors.ts';
import { examine, globalTarget } from '../../evolve/doctor.ts';
import { sayGate } from '../../report/terminal.ts';
import type { Flags } from '../flags.ts';
import { resolveOptions } from '../options.ts';

export async function run(flags: Flags): Promise<number> {
  const target = globalTarget();
  let isHealthy = true;
  for await (const gate of examine(target, resolveOptions({ timeout: 90, ...flags }, target))) {
    sayGate(gate);
    isHealthy &&= gate.passed;
  }
  return isHealthy ? EXIT.ok : EXIT.unmeasured;
}
