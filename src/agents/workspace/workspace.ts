import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { once } from '../../core/lists.ts';
import { removeTree } from '../../core/scratch.ts';
import { fingerprint } from '../../core/text.ts';
import type { CallResult, Transcript } from '../../core/transcript.ts';
import { isInWorkspace, overlayCwd, WORKSPACE } from '../../gemini/place.ts';
import { writesIn } from '../../gemini/writes.ts';
import type { Staging, Target } from '../../targets/target.ts';
import type { AgentOptions, AgentRequest, TrialSetup } from '../agent.ts';
import type { Contents } from './contents.ts';
import { HELPER_CWD, helperContents, splitContents, trialContents } from './contents.ts';
import { Copier } from './copier.ts';
import { changedPaths, editsIn } from './edits.ts';
import { type Lease, TreePool } from './pool.ts';

/** What the CLI leaves in its home after any call. */
const DROPPINGS = ['.gemini/tmp', '.gemini/history', '.gemini/projects.json'];

export interface CallSite {
  home: string;
  cwd: string;
  tmp: string;
}

type Files = Staging['files'];

/**
 * Gives each call its overlay: a throwaway home, and for a trial a copy of the project. The two are separate trees,
 * so that trials which only read can have one copy between them.
 */
export class Workspace {
  /** What a trial's overlay holds. It is listed once. */
  readonly contents: () => Promise<Contents>;
  readonly #options: AgentOptions;
  readonly #helperHomes: TreePool;
  readonly #trialHomes: TreePool;
  readonly #projects: TreePool;
  readonly #trialCwd: string;

  constructor(target: Target, options: AgentOptions) {
    this.#options = options;
    this.contents = once(() => trialContents(target, new Copier(options), options));
    this.#helperHomes = new TreePool(() => helperContents(options));
    const parts = once(() => this.contents().then(splitContents));
    this.#trialHomes = new TreePool(async () => (await parts()).home);
    this.#projects = new TreePool(async () => (await parts()).project);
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
    if (!('trial' in request)) {
      const writes = this.#isUnbound();
      return inHome(this.#helperHomes, files, writes, (home, tmp) => call({ home, cwd: join(home, HELPER_CWD), tmp }));
    }
    const { trial } = request;
    const staged = splitFiles({ ...trial.files, ...files });
    const writes = trial.tools.edit || this.#isUnbound(trial);
    return this.#projects.use(staged.project, writes ? 'write' : 'share', async (project) => {
      const { root } = project.tree;
      const result = await inHome(this.#trialHomes, staged.home, writes, (home, tmp) => {
        // A file of the home may be another name of the target.
        symlinkSync(join(root, WORKSPACE), join(home, WORKSPACE));
        return call({ home, cwd: join(root, this.#trialCwd), tmp });
      });
      if (!trial.tools.edit || 'fault' in result) return result;
      return { transcript: this.#withEdits(result.transcript, trial, project, staged.project) };
    });
  }

  /** Lets a check look at the project with `files` in place, as a trial left it. One that only reads costs far less. */
  inspect<T>(files: Files, look: (folder: string) => Promise<T>, { onlyReads = false } = {}): Promise<T> {
    return this.#projects.use(splitFiles(files).project, onlyReads ? 'share' : 'write', ({ tree }) =>
      look(join(tree.root, this.#trialCwd)),
    );
  }

  close(): void {
    for (const pool of [this.#helperHomes, this.#trialHomes, this.#projects]) pool.close();
  }

  /** Another agent, or a tool of `--allow-tool`, may write anywhere without telling. */
  #isUnbound(trial?: TrialSetup): boolean {
    return this.#options.agentCommand !== undefined || Boolean(trial?.tools.extra.length);
  }

  #withEdits(transcript: Transcript, trial: TrialSetup, project: Lease, files: Files): Transcript {
    const writes = this.#isUnbound(trial) ? undefined : writesIn(transcript);
    project.changed = changedPaths(project, this.#trialCwd, writes);
    // A trace that nobody asked for has now done its job.
    const { trace, ...untraced } = transcript;
    return {
      ...(trial.trace ? transcript : untraced),
      ...editsIn(project.tree, this.#trialCwd, project.changed, files),
    };
  }
}

function inHome<T>(
  homes: TreePool,
  files: Files,
  writes: boolean,
  work: (home: string, tmp: string) => Promise<T>,
): Promise<T> {
  return homes.use(files, writes ? 'write' : 'read', async (lease) => {
    const tmp = `${lease.tree.root}-tmp`;
    if (!writes) lease.changed = [...lease.staged, ...DROPPINGS, WORKSPACE];
    mkdirSync(tmp);
    try {
      return await work(lease.tree.root, tmp);
    } finally {
      removeTree(tmp);
    }
  });
}

function splitFiles(files: Files): { home: Files; project: Files } {
  const part = (isWanted: (path: string) => boolean) =>
    Object.fromEntries(Object.entries(files).filter(([path]) => isWanted(path)));
  return { home: part((path) => !isInWorkspace(path)), project: part(isInWorkspace) };
}
