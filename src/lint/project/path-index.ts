/** Files, and the folders that they imply, to look up by how their paths end. All are relative to one root. */
export class PathIndex {
  readonly #byName = new Map<string, string[]>();

  constructor(files: Iterable<string>) {
    const folders = new Set<string>();
    for (const file of files) {
      let folder = this.#add(file);
      while (folder && !folders.has(folder)) {
        folders.add(folder);
        folder = this.#add(folder);
      }
    }
  }

  /** The paths whose last parts are those of `tail`. */
  endingIn(tail: string): string[] {
    const named = this.#byName.get(tail.slice(tail.lastIndexOf('/') + 1)) ?? [];
    return named.filter((path) => path === tail || path.endsWith(`/${tail}`));
  }

  has(path: string): boolean {
    return this.endingIn(path).includes(path);
  }

  /** Returns the folder above. */
  #add(path: string): string {
    const slash = path.lastIndexOf('/');
    const name = path.slice(slash + 1);
    const namesakes = this.#byName.get(name);
    if (namesakes) namesakes.push(path);
    else this.#byName.set(name, [path]);
    return slash < 0 ? '' : path.slice(0, slash);
  }
}
