import type { Engine } from './engine.ts';
import { ga } from './ga.ts';
import { gepa } from './gepa/search.ts';

/** The values of `--engine`. */
export const ENGINES: Engine[] = [gepa, ga];
