import { relative } from 'node:path';
import { EXIT } from '../../core/errors.ts';
import { isWithin } from '../../core/paths.ts';
import { count } from '../../core/text.ts';
import type { Flags } from '../../jobs/defaults.ts';
import type { LintFinding } from '../../lint/finding.ts';
import { type LintedFile, lintTargets } from '../../lint/lint.ts';
import { printJson, printOut } from '../../report/console.ts';
import { printColumns } from '../../report/table.ts';
import { loadingLabel } from '../loading-label.ts';

export async function run(named: string[], { json }: Flags): Promise<number> {
  const files = await lintTargets(named);
  const findings = files.flatMap((file) => file.findings);
  if (json) {
    printJson({
      files: files.map(({ path, type, loaded, otherAgent }) => ({ path, type, loaded, other_agent: otherAgent })),
      findings: findings.map(({ deadFact, ...rest }) => ({ ...rest, dead_fact: deadFact })),
    });
  } else if (files.length) {
    printFiles(files);
    printOut();
    printFindings(findings);
    printOut(
      `${findings.length ? count(findings.length, 'finding') : 'No findings'} in ${count(files.length, 'file')}.`,
    );
  } else {
    printOut('No instruction file, command or skill was found here or in the home. Name a file to check it.');
  }
  return findings.length ? EXIT.notAccepted : EXIT.ok;
}

function printFindings(findings: LintFinding[], print = printOut): void {
  for (const { path, line, kind, message, cure } of findings)
    print(`${shown(path)}:${line}: ${kind}: ${message}\n  ${cure}`);
}

function printFiles(files: LintedFile[]): void {
  printColumns(
    ['Findings', 'Gemini CLI', 'File'],
    files.map((file) => [String(file.findings.length), loadingLabel(file), shown(file.path)]),
  );
}

/** Editors and terminals open `file:line` from the working folder. */
function shown(path: string): string {
  return isWithin(process.cwd(), path) ? relative(process.cwd(), path) : path;
}
