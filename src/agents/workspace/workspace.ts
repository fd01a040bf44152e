import { join } from 'node:path';
import { once } from '../../core/lists.ts';
import { fingerprint } from '../../core/text.ts';
import type { CallResult } from '../../core/transcript.ts';
import { overlayCwd } from '../../gemini/place.ts';
import type { Target } from '../../targets/target.ts';
import type { AgentOptions, AgentRequest } from '../agent.ts';
import type { Contents } from './contents.ts';
import { HELPER_CWD, helperContents, trialContents } from './contents.ts';
import { Copier } from './copier.ts';
import { OverlayPool } from './pool.ts';

export interface CallSite {
  home: string;
  cwd: string;
  tmp: string;
}

/** Gives each call its overlay: a throwaway home, with a copy of the project for a trial. */
export class Workspace {
  /** What a trial's overlay holds. It is listed once. */
  readonly contents: () => Promise<Contents>;
  readonly #options: AgentOptions;
  readonly #helpers: OverlayPool;
  readonly #trials: OverlayPool;
  readonly #trialCwd: string;
  /** Our policy does not bind the agent, so it may write anywhere. */
  readonly #isUnbound: boolean;

  constructor(target: Target, options: AgentOptions) {
    this.#options = options;
    this.#isUnbound = options.agentCommand !== undefined;
    this.contents = once(() => trialContents(target, new Copier(options), options));
    this.#helpers = new OverlayPool(() => helperContents(options));
    this.#trials = new OverlayPool(this.contents);
    this.#trialCwd = overlayCwd(target.place);
  }

  /** Changes whenever a file that a trial could read does. A refreshed login does not count. */
  async hash(): Promise<string> {
    const login = helperContents(this.#options);
    const entries = [...(await this.contents())].filter(([path]) => !login.has(path));
    return fingerprint(entries.map(([path, entry]) => [path, 'stamp' in entry ? entry.stamp : entry]));
  }

  /** The request's working folder, as an overlay path. */
  cwdOf(request: AgentRequest): string {
    return 'trial' in request ? this.#trialCwd : HELPER_CWD;
  }

  /** Makes a call in an overlay with `files` added. A trial that may edit gets its changes into its transcript. */
  run(
    request: AgentRequest,
    files: Record<string, string>,
    call: (site: CallSite) => Promise<CallResult>,
  ): Promise<CallResult> {
    const trial = 'trial' in request ? request.trial : undefined;
    const pool = trial ? this.#trials : this.#helpers;
    const writable = this.#isUnbound || Boolean(trial?.tools.edit || trial?.tools.extra.length);
    return pool.use({ ...trial?.files, ...files }, { writable }, async ({ home, tmp, edits }) => {
      const result = await call({ home, cwd: join(home, this.cwdOf(request)), tmp });
      if (!trial?.tools.edit || 'fault' in result) return result;
      return { transcript: { ...result.transcript, ...edits(this.#trialCwd) } };
    });
  }

  /** Lets a check look at the project with `files` in place, as a trial left it. */
  inspect<T>(files: Record<string, string | null>, look: (folder: string) => Promise<T>): Promise<T> {
    return this.#trials.use(files, { writable: true }, ({ home }) => look(join(home, this.#trialCwd)));
  }

  close(): void {
    this.#helpers.close();
    this.#trials.close();
  }
}
