import { dirname, join } from 'node:path';
import { orUndefined } from '../../core/errors.ts';
import { textOf } from '../../core/text-file.ts';

/** A `package.json`, as far as the checks look into it. */
export interface Package {
  /** From the project's root. */
  path: string;
  folder: string;
  name?: string;
  /** Undefined if the file cannot be read, so that nothing is known to be missing. */
  scripts?: string[];
  /** Its dependencies, and the programs that it brings itself. */
  tools: string[];
  packageManager?: string;
}

export function readPackage(root: string, path: string): Package {
  const manifest: Record<string, unknown> | undefined = orUndefined(() => JSON.parse(textOf(join(root, path))));
  const keysOf = (field: string) => Object.keys(manifest?.[field] ?? {});
  const textIn = (field: string) => (typeof manifest?.[field] === 'string' ? manifest[field] : undefined);
  return {
    path,
    folder: dirname(path),
    name: textIn('name'),
    scripts: manifest ? keysOf('scripts') : undefined,
    tools: ['dependencies', 'devDependencies', 'optionalDependencies', 'bin'].flatMap(keysOf),
    packageManager: textIn('packageManager')?.split('@')[0],
  };
}
