import { cpSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { ancestors, entriesOf, isWithin, realPath } from '../../core/paths.ts';
import { makeScratch } from '../../core/scratch.ts';
import { isInWorkspace, overlayPath } from '../../gemini/place.ts';
import type { Staging, Target } from '../../targets/target.ts';
import type { Copier } from './copier.ts';

/** The overlay of a trial, and what was staged in it. */
export interface StagedOverlay extends Pick<Staging, 'files'> {
  home: string;
}

/**
 * Stands in for the folder that holds another agent's global file, for one call. Only the folders on the way to that
 * file are real. Every other entry is a link, so no login is copied, and removing it all removes nothing of the user's.
 */
export class LinkedHome {
  readonly #target: Target;
  readonly #real: string;
  readonly #copier: Copier;

  constructor(target: Target, real: string, copier: Copier) {
    this.#target = target;
    this.#real = real;
    this.#copier = copier;
  }

  /** Gives `work` the variables that must differ from `env`. A helper has no overlay, and gets no target at all. */
  async use<T>(
    overlay: StagedOverlay | undefined,
    env: NodeJS.ProcessEnv,
    work: (variables: NodeJS.ProcessEnv) => Promise<T>,
  ): Promise<T> {
    const scratch = makeScratch();
    const standIn = (path: string) => join(scratch.path, relative(this.#real, path));
    try {
      const own = this.#ownPaths(overlay);
      const folders = new Set(own.flatMap((path) => ancestors(dirname(path), this.#real)));
      // Every write comes before the first link, so none can pass through one.
      for (const folder of folders) mkdirSync(standIn(folder), { recursive: true });
      if (overlay) for (const path of own) this.#copyStaged(overlay, path, standIn(path));
      for (const folder of folders) this.#linkEntries(folder, own, standIn);
      return await work(redirected(env, [...folders, ...own], standIn));
    } finally {
      scratch.remove();
    }
  }

  /** What is staged instead of linked: the file or the skill's whole folder, and the imports. */
  #ownPaths(overlay: StagedOverlay | undefined): string[] {
    const { path, folder, companions } = this.#target;
    const staged = Object.keys(overlay?.files ?? {}).flatMap((at) => (isInWorkspace(at) ? [] : join(this.#real, at)));
    const whole = folder && folder.path !== this.#real ? folder.path : path;
    const others = overlay ? [...companions, ...staged].filter((other) => !isWithin(whole, other)) : [];
    return [...new Set([whole, ...others])].filter((one) => isWithin(this.#real, dirname(one)));
  }

  #copyStaged({ home }: StagedOverlay, path: string, to: string): void {
    const at = overlayPath(this.#target.place, path);
    if (at && existsSync(join(home, at))) cpSync(join(home, at), to, { recursive: true, verbatimSymlinks: true });
  }

  #linkEntries(folder: string, own: string[], standIn: (path: string) => string): void {
    const realTarget = realPath(this.#target.path);
    for (const path of entriesOf(folder).map(({ name }) => join(folder, name))) {
      const real = realPath(path);
      if (own.includes(path) || existsSync(standIn(path)) || this.#copier.hides(real)) continue;
      // Any other name of the target leads to the candidate.
      symlinkSync(real === realTarget ? standIn(this.#target.path) : path, standIn(path));
    }
  }
}

/** `HOME`, `CODEX_HOME`, `XDG_CONFIG_HOME` and any other variable that would lead past the stand-ins. */
function redirected(env: NodeJS.ProcessEnv, paths: string[], standIn: (path: string) => string): NodeJS.ProcessEnv {
  const standIns = new Map(paths.map((path) => [realPath(path), standIn(path)]));
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value = '']) => {
      const moved = isAbsolute(value) && standIns.get(realPath(value));
      return moved ? [[name, moved]] : [];
    }),
  );
}
