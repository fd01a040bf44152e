import { uniqueBy } from '../core/lists.ts';
import { realPath } from '../core/paths.ts';
import { currentProject, locate } from '../gemini/place.ts';
import type { Run } from '../runs/store.ts';
import { hasFolder, listRuns } from '../runs/store.ts';
import { historyOf, stateIn } from './apply.ts';

/** Accepted results that were never applied, newest first. Only a target's latest counts: it replaces the older ones. */
export function waitingRuns(): Run[] {
  const accepted = listRuns().filter(({ end }) => end?.outcome === 'accepted');
  return uniqueBy(accepted, ({ realTarget }) => realTarget).filter(
    (run) => hasFolder(run) && stateIn(historyOf(run.realTarget), run) === 'no',
  );
}

/** Whether a run is of the project that the user stands in, or of their home. */
export function isNearby({ target }: Run): boolean {
  const [{ root }, here] = [locate(target), currentProject()];
  return root === undefined || (here !== undefined && realPath(root) === realPath(here));
}
