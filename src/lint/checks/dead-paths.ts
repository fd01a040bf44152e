import { basename, dirname, join, relative } from 'node:path';
import { entriesOf } from '../../core/paths.ts';
import type { Finding } from '../finding.ts';
import type { Project } from '../project/project.ts';
import type { Scope } from '../scope.ts';
import type { PathMention } from '../text/paths.ts';
import { nearestName } from './nearest-name.ts';
import { type Absence, absenceOf, type Trust } from './path-verdict.ts';

export async function deadPaths(mentions: PathMention[], scope: Scope, trust: Trust): Promise<Finding[]> {
  const { project } = scope;
  const judged = await Promise.all(
    mentions.map(async (mention) => ({ mention, absence: await absenceOf(mention, scope, trust) })),
  );
  const dead = judged.flatMap(({ mention, absence }) => (absence ? { mention, absence } : []));
  const renamed = await newNames(
    project,
    dead.map(({ absence }) => absence.at),
  );
  return Promise.all(
    dead.map(async ({ mention: { written, path, snippet, claim }, absence }) => {
      const newName = renamed.get(absence.at);
      const asWritten = (at: string) => rewritten(at, absence.from, path, claim === 'link');
      const guess = newName ? undefined : await likelyName(project, absence);
      return {
        line: snippet.line,
        kind: 'dead-path',
        message: `${path} ${newName ? 'was renamed' : absence.wasThere ? 'was removed' : 'does not exist'}.`,
        cure: newName
          ? `Write ${asWritten(newName)}.`
          : `Correct the path or remove the mention.${guess ? ` Did you mean ${asWritten(guess)}?` : ''}`,
        deadFact: written,
      };
    }),
  );
}

/** The names that git knows these paths to have now. */
export async function newNames(project: Project, paths: string[]): Promise<Map<string, string>> {
  return paths.length ? (await project.history()).newNames(paths, (path) => project.has(path)) : new Map();
}

/** From the folder that the text counts from. Only a link is better off climbing out of it. */
function rewritten(at: string, from: string, old: string, isLink: boolean): string {
  const path = relative(join('/', from), join('/', at));
  return (path.startsWith('../') && !isLink ? at : path) + (old.endsWith('/') ? '/' : '');
}

/** The only file of that name, or a neighbour with nearly that name. */
async function likelyName(project: Project, { at }: Absence): Promise<string | undefined> {
  const namesakes = await project.find(basename(at));
  if (namesakes.length === 1) return namesakes[0];
  const neighbours = entriesOf(join(project.root, dirname(at))).map(({ name }) => name);
  const near = neighbours.length > 500 ? undefined : nearestName(basename(at), neighbours);
  return near && join(dirname(at), near);
}
