import { diffWords } from 'diff';
import { mean, rankBy } from '../../core/lists.ts';
import { count, oneLine, points } from '../../core/text.ts';
import { type Answer, isFlaky, type Result, type TaskRow } from '../../jobs/result.ts';
import { describeCost, describeSavings, figuresOf } from '../figures.ts';
import { IntervalChart, StepChart } from './charts.tsx';
import { renderPage, Section, Table } from './page.tsx';

const MOST_TASKS = 300;

export function runReport(result: Result): string {
  const { target, verdict, gates, comparison, before, after, progress, lineage, added, rows } = result;
  const page = {
    title: `${target.name}: ${verdict.outcome}`,
    subtitle: `${target.path} · ${result.timestamp.slice(0, 16).replace('T', ' ')} UTC`,
    verdict: [verdict.summary, describeSavings(result), verdict.advice].filter(Boolean).join(' '),
    passed: verdict.exitCode === 0,
  };
  const shown = rows.length > MOST_TASKS ? rankBy(rows, (row) => -scoreOf(row.after)).slice(0, MOST_TASKS) : rows;
  return renderPage(
    page,
    <>
      <Table {...figuresOf(result)} />
      {comparison && <IntervalChart gain={comparison.gain} />}
      <p class="soft">{describeCost(result)}</p>
      {before && before.text !== after.text && (
        <Section title="What changed">
          <WordDiff before={before.text} after={after.text} />
          {added.length > 0 && <h3>New rules</h3>}
          <ul>
            {added.map((rule) => (
              <li key={rule}>{rule}</li>
            ))}
          </ul>
        </Section>
      )}
      {gates.length > 0 && (
        <Section title="Gates">
          <Table
            rows={gates.map(({ name, passed, detail }) => [
              <b key={name} class={passed ? 'good' : 'bad'}>
                {passed ? 'PASS' : 'FAIL'}
              </b>,
              name,
              detail,
            ])}
          />
        </Section>
      )}
      {progress.length > 1 && (
        <Section title="Best val score against calls spent">
          <StepChart
            line={progress.map(({ calls, score }) => ({ x: calls, y: Math.round(score * 100) }))}
            unit="calls"
            label="Score against calls"
          />
        </Section>
      )}
      {lineage.length > 0 && (
        <Section title="Lineage">
          <ol>
            {lineage.map(({ reason, score }, at) => (
              <li key={at}>
                {reason} {score !== undefined && <span class="soft">(val {points(score)})</span>}
              </li>
            ))}
          </ol>
        </Section>
      )}
      {rows.length > 0 && (
        <Section title={result.job === 'eval' ? 'Tasks' : 'Holdout tasks'}>
          {shown.length < rows.length && (
            <p class="soft">
              The {MOST_TASKS} lowest of {count(rows.length, 'task')}; result.json has all.
            </p>
          )}
          {shown.map((row, at) => (
            <TaskDetails key={at} row={row} result={result} open={at === 0} />
          ))}
        </Section>
      )}
    </>,
  );
}

function WordDiff({ before, after }: { before: string; after: string }) {
  const parts = diffWords(before, after, { maxEditLength: 6000 }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return (
    <pre>
      {parts.map(({ value, added, removed }, at) =>
        added ? <ins key={at}>{value}</ins> : removed ? <del key={at}>{value}</del> : value,
      )}
    </pre>
  );
}

function TaskDetails({ row, result, open }: { row: TaskRow; result: Result; open: boolean }) {
  const change = row.before.length ? scoreOf(row.after) - scoreOf(row.before) : scoreOf(row.after) - 1;
  const scores = [row.before, row.after]
    .filter(({ length }) => length)
    .map((answers) => Math.round(scoreOf(answers) * 100));
  return (
    <details open={open}>
      <summary>
        <b class={change > 0 ? 'good' : change < 0 ? 'bad' : ''}>{scores.join(' → ')}</b> {oneLine(row.task, 140)}{' '}
        {isFlaky(row) && <span class="soft">(flaky)</span>}
      </summary>
      <pre>{row.task}</pre>
      {row.expected && <p class="soft">Expected: {row.expected}</p>}
      <div class="sides">
        {result.before && <Side name={result.before.name} answers={row.before} />}
        <Side name={result.after.name} answers={row.after} />
      </div>
    </details>
  );
}

function Side({ name, answers }: { name: string; answers: Answer[] }) {
  return (
    <div>
      <h3>{name}</h3>
      {answers.map(({ text, feedback }, at) => (
        <div key={at}>
          <pre>{text}</pre>
          <ul class="soft">
            {feedback.map((line) => (
              <li key={line} class="bad">
                {line}
              </li>
            ))}
          </ul>
        </div>
      ))}
    </div>
  );
}

function scoreOf(answers: Answer[]): number {
  return mean(answers.map(({ score }) => score));
}
