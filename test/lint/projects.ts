import { lintFile } from '../../src/lint/lint.ts';
import { sandbox } from '../support/testing.ts';

export const skillFile = (name, body = 'Body.') => `---\nname: ${name}\ndescription: Does one thing.\n---\n${body}\n`;

/** A repository of these files at `app`. `lint` writes a text into one of its files and returns the findings. */
export async function project(files, settings = {}) {
  const box = await sandbox(settings);
  box.repo('app', files);
  const lint = (text, name = 'GEMINI.md') => lintFile(box.write(`app/${name}`, text));
  return Object.assign(box, {
    lint,
    deadFacts: async (text, name = undefined) => (await lint(text, name)).map(({ deadFact, kind }) => deadFact ?? kind),
    commit: () => box.git('app', 'commit', '-qam', 'Change'),
  });
}
