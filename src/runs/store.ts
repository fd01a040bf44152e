import { existsSync, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { absolutePath, statePath } from '../core/config.ts';
import { InputError, orUndefined } from '../core/errors.ts';
import { entriesOf, OUTPUT_MARK, realPath } from '../core/paths.ts';
import { makePrivateFolder, readRecord, writeFile, writeRecord } from '../core/stored.ts';
import { fingerprint, freeStamp, sha256 } from '../core/text.ts';
import type { Target } from '../targets/target.ts';

export type Outcome =
  'accepted' | 'unchanged' | 'rejected' | 'inconclusive' | 'better' | 'worse' | 'no clear difference' | 'scored';

/** One run, as kept in its folder and in the index. */
export interface Run {
  /** `<name>/<stamp>`. */
  id: string;
  folder: string;
  job: 'evolve' | 'eval';
  /** The path that the user named, and the file behind it. */
  target: string;
  realTarget: string;
  baselineHash: string;
  unattended: boolean;
  /** For an unattended run: the last text that the user wrote, whose tries it counts towards. */
  userHash?: string;
  startedAt: number;
  /** When it last started or resumed. */
  activeAt: number;
  /** A hash of all that its result depends on. */
  inputs?: string;
  /** The most calls that it may make. */
  cap?: number;
  /** Unset while the run can be resumed. One that `ranOut` of calls can go on under a higher cap. */
  end?: {
    outcome: Outcome | 'dry run' | 'no new lesson' | 'failed';
    gain?: number;
    calls: number;
    requests?: number;
    evolvedHash?: string;
    ranOut?: boolean;
    /** It adds a rule that nobody has confirmed, so only `apply` writes it. */
    needsReview?: boolean;
    /** The lessons that it worked on. */
    lessons?: string[];
  };
}

export function createRun(target: Target, output: string, about: Pick<Run, 'job' | 'unattended' | 'userHash'>): Run {
  if (makePrivateFolder(output)) ignoreInGit(output);
  const realTarget = realPath(target.path);
  const name = claimName(output, target.name.replace(/[^\p{L}\p{N}._-]+|^\./gu, '-').slice(0, 80), realTarget);
  const stamp = freeStamp((free) => !existsSync(join(output, name, free)));
  const folder = join(output, name, stamp);
  mkdirSync(folder, { mode: 0o700 });
  const now = Date.now();
  const baselineHash = sha256(target.file.bytes);
  return {
    id: `${name}/${stamp}`,
    folder,
    ...about,
    target: target.path,
    realTarget,
    baselineHash,
    startedAt: now,
    activeAt: now,
  };
}

/** The index has a file for each run, so that no writer needs a lock. */
export function saveRun(run: Run): void {
  writeRecord(join(run.folder, 'run.json'), run);
  writeRecord(join(indexOf(run.realTarget), `${fingerprint(run.folder)}.json`), run);
}

/** Newest first. */
export function listRuns(target?: string): Run[] {
  const root = statePath('runs');
  const folders = target
    ? [indexOf(realPath(absolutePath(target)))]
    : entriesOf(root).map(({ name }) => join(root, name));
  return folders
    .flatMap((folder) => entriesOf(folder).map(({ name }) => join(folder, name)))
    .flatMap((path) => (path.endsWith('.json') && orUndefined(() => readRecord<Run>(path))) || [])
    .sort((a, b) => b.startedAt - a.startedAt || b.id.localeCompare(a.id));
}

/** Finds a run by its folder, its id or its stamp. */
export function findRun(named: string, target?: string): Run {
  const folder = absolutePath(named);
  const inFolder = readRecord<Run>(join(folder, 'run.json'));
  if (inFolder) return { ...inFolder, folder };
  const [run, ...others] = listRuns(target).filter(({ id }) => id === named || basename(id) === named);
  if (!run) throw new InputError(`There is no run "${named}". "gemini-evolve runs" lists them.`);
  if (others.length) {
    throw new InputError(
      `"${named}" fits several runs. Name the folder of one:\n${[run, ...others].map((fit) => `  ${fit.folder}`).join('\n')}`,
    );
  }
  return reloadRun(run);
}

/** The run as its own folder tells it, which a crash can leave a step ahead of the index. */
export function reloadRun(run: Run): Run {
  const stored = readRecord<Run>(join(run.folder, 'run.json'));
  if (stored) return { ...stored, folder: run.folder };
  throw new InputError(`The folder of run ${run.id}, ${run.folder}, is gone. If it moved, name the new folder.`);
}

export function hasFolder(run: Run): boolean {
  return existsSync(join(run.folder, 'run.json'));
}

function indexOf(realTarget: string): string {
  return statePath('runs', fingerprint(realTarget));
}

/** A folder belongs to the first target that used it; a namesake gets a suffix. */
function claimName(output: string, name: string, realTarget: string): string {
  const mark = join(output, name, '.target');
  const owner = readRecord<{ target: string }>(mark);
  if (owner && owner.target !== realTarget)
    return claimName(output, `${name}-${fingerprint(realTarget).slice(0, 6)}`, realTarget);
  if (!owner) {
    if (makePrivateFolder(join(output, name))) ignoreInGit(join(output, name));
    writeRecord(mark, { target: realTarget });
  }
  return name;
}

export function ignoreInGit(folder: string): void {
  writeFile(join(folder, '.gitignore'), `${OUTPUT_MARK}\n*\n`);
}
