import { basename, dirname, resolve } from 'node:path';
import { textOf } from '../../core/text-file.ts';

/** What a Makefile or a justfile can run. */
export interface Recipes {
  names: string[];
  /** Also true where the file works its names out in a way that only running it would show. */
  mayHave(name: string): boolean;
}

export const RECIPE_FILES = {
  make: ['GNUmakefile', 'makefile', 'Makefile'],
  just: ['justfile', 'Justfile', '.justfile', 'JUSTFILE'],
};

const INCLUDES = {
  make: /^[ \t]{0,8}[-s]?include[ \t]+([^#\n]+)/gm,
  just: /^import\??[ \t]+["']([^"'\n]+)/gm,
};

export function readRecipes(path: string): Recipes {
  const runner = RECIPE_FILES.just.includes(basename(path)) ? 'just' : 'make';
  const files = new Set([path]);
  const texts: string[] = [];
  for (const file of files) {
    const text = textOf(file).replaceAll('\\\n', ' ');
    texts.push(text);
    for (const [, included = ''] of text.matchAll(INCLUDES[runner]))
      for (const name of included.trim().split(/\s+/))
        files.add(resolve(dirname(runner === 'make' ? path : file), name));
  }
  const recipes = (runner === 'make' ? makeTargets : justRecipes)(texts.join('\n'));
  const isComplete = texts.every(Boolean);
  return isComplete ? recipes : { ...recipes, mayHave: () => true };
}

export function makeTargets(text: string): Recipes {
  const targets = [...text.matchAll(/^(?!\t)([^:=#\n]+)::?(?![:=])/gm)].flatMap(([, left = '']) =>
    left.trim().split(/\s+/),
  );
  const hasVariables = targets.some((target) => target.includes('$'));
  const isComputed =
    targets.includes('.DEFAULT') ||
    /\$[({]eval\b/.test(text) ||
    (hasVariables && /\$[({](?:addprefix|addsuffix|patsubst|foreach|wildcard|shell|notdir|\w+:)/.test(text));
  const patterns = targets
    .filter((target) => /%|.\$|[)}]./.test(target))
    .map((target) => target.split(/%|\$[({]\w*[)}]/));
  const words = new Set(hasVariables ? text.split(/[\s=]+/) : []);
  return {
    names: targets.filter((target) => /^\w[\w.-]*$/.test(target)),
    mayHave: (name) =>
      isComputed ||
      targets.includes(name) ||
      words.has(name) ||
      patterns.some((parts) => name.startsWith(parts[0] ?? '') && name.endsWith(parts.at(-1) ?? '')),
  };
}

export function justRecipes(text: string): Recipes {
  const declarations = /^(?:(?:alias|mod\??)[ \t]+([\w-]+)|@?([A-Za-z_][\w-]*)(?![^:\n]*:=)(?:[ \t][^\n]*?)?:)/gm;
  const names = [...text.matchAll(declarations)].map(([, other, recipe]) => other ?? recipe ?? '');
  const asksTheFolderAbove = /^set[ \t]+fallback\b/m.test(text);
  return { names, mayHave: (name) => asksTheFolderAbove || names.includes(name.split('::')[0] ?? name) };
}
