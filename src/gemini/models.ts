import { cliVariables } from './environment.ts';
import type { Settings } from './settings.ts';

/** The CLI's aliases, which follow its current models and cost no routing request. */
export const FAST_MODEL = 'flash';
export const STRONG_MODEL = 'pro';

/** The model that the user's settings choose, unless they leave it to the CLI's router. */
export function concreteModel(settings: Settings): string | undefined {
  const name = cliVariables().GEMINI_MODEL || settings.model?.name;
  return typeof name === 'string' && name && !name.startsWith('auto') ? name : undefined;
}
