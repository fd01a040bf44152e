import { join } from 'node:path';
import { orUndefined } from '../core/errors.ts';
import { entriesOf, realPath } from '../core/paths.ts';
import { geminiHome, userHome } from './home.ts';
import type { Place } from './place.ts';
import type { Settings } from './settings.ts';
import { readSettings } from './settings.ts';

export const EXTENSION_MANIFEST = 'gemini-extension.json';
export const INSTALL_RECORD = '.gemini-extension-install.json';

export interface Extension {
  folder: string;
  /** Where its files are: elsewhere, for one that was installed as a link. */
  source: string;
  manifest: Settings;
  installRecord: Settings;
}

/** The extensions that the CLI would load at a place. */
export function enabledExtensions({ cwd = userHome() }: Place): Extension[] {
  const parent = join(geminiHome(), 'extensions');
  const read = (path: string) => orUndefined(() => readSettings(path)) ?? {};
  const enablement = read(join(parent, 'extension-enablement.json')) as Record<string, { overrides?: string[] }>;
  return entriesOf(parent).flatMap(({ name }) => {
    const folder = join(parent, name);
    const installRecord = read(join(folder, INSTALL_RECORD));
    const source = installRecord.type === 'link' ? String(installRecord.source) : folder;
    const manifest = read(join(source, EXTENSION_MANIFEST));
    const lastMatch = enablement[String(manifest.name)]?.overrides?.findLast((rule) => covers(rule, cwd));
    return manifest.name && !lastMatch?.startsWith('!') ? { folder, source, manifest, installRecord } : [];
  });
}

/** A rule is a folder with a closing slash, `*` for anything, and `!` in front to disable. */
function covers(rule: string, cwd: string): boolean {
  const pattern = rule
    .replace(/^!/, '')
    .replace(/[.+?^${}()|[\]\\]/g, '\\$&')
    .replace(/(\/?)\*+/g, '(?:$1.*)?');
  return [cwd, realPath(cwd)].some((folder) => new RegExp(`^${pattern}$`).test(`${folder}/`));
}
