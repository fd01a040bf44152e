import { absolutePath } from '../core/config.ts';
import { memoized, uniqueBy } from '../core/lists.ts';
import { blocksOf } from '../core/markdown.ts';
import { currentProject } from '../gemini/place.ts';
import { credentials, maskSecrets } from './checks/credentials.ts';
import { deadFacts } from './checks/facts.ts';
import { importFindings } from './checks/imports.ts';
import { loadingProblems } from './checks/loading.ts';
import { repeats } from './checks/repeats.ts';
import { overCap } from './checks/size.ts';
import { defaultFiles, namedFiles } from './choose.ts';
import type { Finding, LintFinding } from './finding.ts';
import { Project } from './project/project.ts';
import { scopeOf } from './scope.ts';
import { openSubject, type Subject } from './subject.ts';

export type { LintFinding } from './finding.ts';

export interface LintedFile extends Pick<Subject, 'path' | 'type' | 'loaded' | 'otherAgent'> {
  findings: LintFinding[];
}

/** What is stale, garbled or not loaded in one file, by line. A file that will not open has a finding that says so. */
export async function lintFile(path: string): Promise<LintFinding[]> {
  return (await lintFiles([path], newProjects())).flatMap(({ findings }) => findings);
}

/** Checks the files and folders that the user named. With none: the current project's files, or else the home's. */
export function lintTargets(named: string[]): Promise<LintedFile[]> {
  const projectAt = newProjects();
  const root = named.length ? undefined : currentProject();
  // git can work while the folders are searched for files.
  if (root) projectAt(root).startReading();
  return lintFiles(named.length ? namedFiles(named) : defaultFiles(root), projectAt);
}

/** The files of one project share what is learnt about it. */
function newProjects(): (root: string) => Project {
  return memoized((root: string) => new Project(root));
}

async function lintFiles(paths: string[], projectAt: (root: string) => Project): Promise<LintedFile[]> {
  const linted: LintedFile[] = [];
  for (const path of paths.map(absolutePath)) {
    const subject = openSubject(path);
    const { type, loaded, otherAgent, fileText } = subject;
    const inFile = [...loadingProblems(subject), ...credentials(fileText), ...overCap(subject)];
    const all = uniqueBy([...inFile, ...(await inText(subject, projectAt))], (finding) => JSON.stringify(finding));
    const findings = byLine(all).map((finding) => ({ path, ...finding, message: maskSecrets(finding.message) }));
    linted.push({ path, type, loaded, otherAgent, findings });
  }
  return linted;
}

async function inText(subject: Subject, projectAt: (root: string) => Project): Promise<Finding[]> {
  const { type } = subject;
  // What no check sees, none can quote.
  const text = maskSecrets(subject.text);
  const blocks = blocksOf(text);
  const scope = scopeOf(subject, projectAt);
  const lineInFile = lineMapOf(subject);
  const found = await Promise.all([
    type === 'instructions' ? importFindings(subject, text, scope?.project) : [],
    scope ? deadFacts(type, text, blocks, scope) : [],
    repeats(blocks, lineInFile),
  ]);
  return byLine(found.flat()).map((finding) => ({ ...finding, line: lineInFile(finding.line) }));
}

function byLine(findings: Finding[]): Finding[] {
  return findings.toSorted((a, b) => a.line - b.line);
}

/** From a line of the text to the file's. TOML can write a line end as `\n`, or join two lines with a backslash. */
function lineMapOf({ text, fileText, target }: Subject): (line: number) => number {
  const before = target?.linesBefore ?? 0;
  if (fileText.includes(text)) return (line) => before + line;
  const [lines, fileLines] = [text.split('\n'), fileText.split('\n')];
  let at = before;
  const places = lines.map((line, index) => {
    const opening =
      line
        .trim()
        .split(/["\\\t]/)[0]
        ?.slice(0, 20) ?? '';
    // Unless the line end was written as `\n`, the next line of the text starts on a later one of the file.
    const from = index && !fileLines[at]?.includes('\\n') ? at + 1 : at;
    const found = fileLines.slice(from, from + 50).findIndex((other) => other.includes(opening));
    at = Math.min(from + Math.max(0, found), fileLines.length - 1);
    return at + 1;
  });
  return (line) => places[line - 1] ?? before + 1;
}
