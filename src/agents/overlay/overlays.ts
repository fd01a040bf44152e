import { join } from 'node:path';
import { overlayCwd } from '../../targets/place.ts';
import type { Target } from '../../targets/target.ts';
import type { AgentOptions, AgentRequest, Outcome } from '../agent.ts';
import { HELPER_CWD, helperContents, trialContents } from './contents.ts';
import { copierFor } from './copier.ts';
import { OverlayPool } from './pool.ts';

export interface CallSite {
  home: string;
  cwd: string;
  tmp: string;
}

/** Gives each call of an agent its throwaway home, and adds to a trial's transcript what it left there. */
export class Overlays {
  readonly #helpers: OverlayPool;
  readonly #trials: OverlayPool;
  readonly #trialCwd: string;
  readonly #showEdits: boolean;

  /** `policed`: our policy binds the agent, so it writes nothing that we did not allow. */
  constructor(target: Target, options: AgentOptions, { policed }: { policed: boolean }) {
    const usesTools = options.allowTools.length > 0;
    const list = () => trialContents(target, copierFor(options), { mcp: options.mcp && usesTools });
    this.#helpers = new OverlayPool(helperContents, { writable: !policed });
    this.#trials = new OverlayPool(list, { writable: !policed || options.allowEdits || usesTools });
    this.#trialCwd = overlayCwd(target.place);
    this.#showEdits = options.allowEdits;
  }

  /** The request's working folder, as an overlay path. */
  cwdOf(request: AgentRequest): string {
    return 'trial' in request ? this.#trialCwd : HELPER_CWD;
  }

  run(
    request: AgentRequest,
    files: Record<string, string>,
    call: (site: CallSite) => Promise<Outcome>,
  ): Promise<Outcome> {
    const trial = 'trial' in request ? request.trial : undefined;
    const pool = trial ? this.#trials : this.#helpers;
    return pool.use({ ...trial?.files, ...files }, async ({ home, tmp, diff }) => {
      const cwd = join(home, this.cwdOf(request));
      const outcome = await call({ home, cwd, tmp });
      if (trial && 'transcript' in outcome) {
        if (this.#showEdits) outcome.transcript.diff = diff(this.#trialCwd);
        outcome.transcript.findings = await trial.inspect?.(cwd);
      }
      return outcome;
    });
  }

  close(): void {
    this.#helpers.close();
    this.#trials.close();
  }
}
