const BUCKETS = 4096;

/** Files, and the folders that they imply, to look up by how their paths end. All are relative to one root. */
export class PathIndex {
  /** By a hash of the last name. A map by the name itself is several times slower to fill. */
  readonly #buckets: string[][] = Array.from({ length: BUCKETS }, () => []);
  readonly #folders = new Set<string>();

  constructor(files: Iterable<string>) {
    for (const file of files) this.#add(file);
  }

  /** The paths whose last parts are those of `tail`. */
  endingIn(tail: string): string[] {
    return this.#bucketOf(tail).filter((path) => path === tail || path.endsWith(`/${tail}`));
  }

  has(path: string): boolean {
    return this.#bucketOf(path).includes(path);
  }

  #add(path: string): void {
    this.#bucketOf(path).push(path);
    const folder = path.slice(0, Math.max(0, path.lastIndexOf('/')));
    if (!folder || this.#folders.has(folder)) return;
    this.#folders.add(folder);
    this.#add(folder);
  }

  #bucketOf(path: string): string[] {
    let hash = 0;
    for (let at = path.lastIndexOf('/') + 1; at < path.length; at++) hash = (31 * hash + path.charCodeAt(at)) % BUCKETS;
    return this.#buckets[hash] ?? [];
  }
}
