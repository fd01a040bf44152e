import { basename } from 'node:path';
import { count } from '../../core/text.ts';
import type { RepoResult } from '../../repo/evolve-repo.ts';
import { type Point, StepChart } from './charts.tsx';
import { renderPage, Section, Table } from './page.tsx';

const MOST_DOTS = 1000;

export function repoReport({ root, solutions, minimize, summary, exitCode, diffstat, lineage }: RepoResult): string {
  const scores = solutions.flatMap(({ score }, x) => (typeof score === 'number' ? { x, y: score } : []));
  const records: Point[] = [];
  for (const point of scores) {
    const record = records.at(-1);
    if (!record || (minimize ? point.y < record.y : point.y > record.y)) records.push(point);
  }
  const dots = [...records, ...scores.filter((_, at) => at % Math.ceil(scores.length / MOST_DOTS) === 0)];
  return renderPage(
    {
      title: basename(root),
      subtitle: `${root} · ${count(solutions.length, 'solution')}`,
      verdict: summary,
      passed: exitCode === 0,
    },
    <>
      <Section title={`Score over time (${minimize ? 'lower' : 'higher'} is better)`}>
        <StepChart line={records} dots={dots} unit="commits" label="Score over time" />
      </Section>
      {diffstat && (
        <Section title="What changed">
          <pre>{diffstat}</pre>
        </Section>
      )}
      <Section title="Lineage">
        <Table head={['Score', 'Commit']} rows={lineage.map(({ score, commit }) => [score ?? '-', commit])} />
      </Section>
    </>,
  );
}
