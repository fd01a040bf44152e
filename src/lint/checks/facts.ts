import { orUndefined } from '../../core/errors.ts';
import type { Block } from '../../core/markdown.ts';
import { isWithin } from '../../core/paths.ts';
import { lineAt } from '../../core/text.ts';
import { injections } from '../../gemini/command-syntax.ts';
import type { Finding } from '../finding.ts';
import type { Scope } from '../scope.ts';
import { commandsIn } from '../text/commands.ts';
import { type PathMention, pathsIn } from '../text/paths.ts';
import { type Snippet, snippetsOf } from '../text/snippets.ts';
import { deadPaths } from './dead-paths.ts';
import { deadScripts } from './dead-scripts.ts';
import { wrongManagers } from './package-manager.ts';
import { placesOf, type Trust } from './path-verdict.ts';

/** What a text says about its project that is not so. */
export async function deadFacts(type: string, text: string, blocks: Block[], scope: Scope): Promise<Finding[]> {
  const snippets = [...snippetsOf(blocks), ...(type === 'commands' ? injected(text) : [])];
  const commands = commandsIn(snippets);
  const paths = pathsIn(snippets, commands);
  const trust = trustIn(type, paths, scope);
  const isPortable = trust === 'own folder';
  const found = await Promise.all([
    deadPaths(paths, scope, trust),
    scope.isInProject ? deadScripts(commands, scope, isPortable) : [],
    isPortable ? [] : wrongManagers(snippets, commands, scope),
  ]);
  return found.flat();
}

/** Many skills are copied in from elsewhere. One is about this project only if it names something that is here. */
function trustIn(type: string, paths: PathMention[], scope: Scope): Trust {
  const { project, skillFolder } = scope;
  if (type !== 'skills') return project.isRepository ? 'project' : 'existing folders';
  const isOfTheProject = (at: string) => at.includes('/') && !isWithin(`/${skillFolder}`, `/${at}`) && project.has(at);
  const namesSomething = paths.some((path) => placesOf(path, scope).some(({ at }) => isOfTheProject(at)));
  return scope.isInProject && namesSomething ? 'existing folders' : 'own folder';
}

/** A command's `!{…}` is run and its `@{…}` is read, whatever the words around them say. */
function injected(prompt: string): Snippet[] {
  return (['!', '@'] as const).flatMap((sign) => {
    let offset = -1;
    return (orUndefined(() => injections(prompt, sign)) ?? []).map((injection): Snippet => {
      offset = prompt.indexOf(injection, offset + 1);
      const [text, line] = [injection.slice(2, -1).trim(), lineAt(prompt, offset)];
      const block: Block = { type: 'fence', text, line, level: 0, language: 'sh', spans: [] };
      return { type: sign === '!' ? 'shell' : 'include', text, line, context: '', block };
    });
  });
}
