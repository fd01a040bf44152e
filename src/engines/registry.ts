import type { Engine } from './engine.ts';
import { ga } from './ga.ts';
import { gepaWith, MEND_POLICY } from './gepa.ts';

/** The values of `--engine`. */
export const ENGINES: Engine[] = [gepaWith(MEND_POLICY), ga];
