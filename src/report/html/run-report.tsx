import { diffWords } from 'diff';
import { mean, rankBy } from '../../core/lists.ts';
import { count, oneLine, shorten } from '../../core/text.ts';
import { type Answer, isFlaky, type Result, type TaskRow } from '../../jobs/result/result.ts';
import { describeCost, describeSavings, describeWithoutFile, figuresOf } from '../figures.ts';
import type { RuleTable } from '../rule-table.ts';
import { describeChange, describeDropped, describeLesson, ruleTableOf } from '../rule-table.ts';
import { IntervalChart } from './charts.tsx';
import { renderPage, Section, Table } from './page.tsx';

const MOST_TASKS = 300;
const STATUS_CLASSES = {
  'newly broken': 'bad',
  broken: 'bad',
  mended: 'good',
  kept: '',
  replaced: 'soft',
  'not tested': 'soft',
};

export function runReport(result: Result): string {
  const { target, verdict, gates, comparison, before, after, changes, dropped, added, rows } = result;
  const page = {
    title: `${target.name}: ${verdict.outcome}`,
    subtitle: `${target.path} · ${result.timestamp.slice(0, 16).replace('T', ' ')} UTC`,
    verdict: [verdict.summary, describeSavings(result), describeWithoutFile(result), verdict.advice]
      .filter(Boolean)
      .join(' '),
    passed: verdict.exitCode === 0,
  };
  const shown = rows.length > MOST_TASKS ? rankBy(rows, (row) => -scoreOf(row.after)).slice(0, MOST_TASKS) : rows;
  return renderPage(
    page,
    <>
      {result.rules.length > 0 && <Rules result={result} />}
      {before && before.text !== after.text && (
        <Section title="What changed">
          <WordDiff before={before.text} after={after.text} />
          <List title="Why" items={changes.filter(({ leftOut }) => !leftOut).map(describeChange)} />
          <List title="New rules" items={added} />
        </Section>
      )}
      <List
        title="Tried and left out"
        items={changes.flatMap((change) =>
          change.leftOut ? `${change.added.join(' ') || describeChange(change)} (${change.leftOut})` : [],
        )}
      />
      <List
        title="Tasks that were dropped"
        items={dropped.map((one) => `"${oneLine(one.task, 200)}" ${describeDropped(one)}`)}
      />
      <Section title="Figures">
        <Table {...figuresOf(result)} />
        {comparison && <IntervalChart gain={comparison.gain} />}
        <p class="soft">{describeCost(result)}</p>
      </Section>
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
      {rows.length > 0 && (
        <Section title={result.job === 'evolve' && comparison ? 'Holdout tasks' : 'Tasks'}>
          {shown.length < rows.length && (
            <p class="soft">
              The {MOST_TASKS} lowest of {count(rows.length, 'task')}; result.json has all.
            </p>
          )}
          {shown.map((row, at) => (
            <TaskDetails key={at} row={row} result={result} />
          ))}
        </Section>
      )}
    </>,
  );
}

function Rules({ result }: { result: Result }) {
  const { head, rows } = ruleTableOf(result);
  const cellsOf = ({ cells, row: { status, example, lesson } }: RuleTable['rows'][number], at: number) => [
    <b key="status" class={STATUS_CLASSES[status]}>
      {status}
    </b>,
    ...cells.slice(1, -1),
    <>
      {cells.at(-1)}
      {lesson && <div class="soft">You said: {describeLesson(lesson)}</div>}
      {example && (
        <details open={at === 0 && status !== 'kept'}>
          <summary class="soft">{example.reason}</summary>
          <pre>{example.task}</pre>
          <pre>{shorten(example.answer, 3000)}</pre>
        </details>
      )}
    </>,
  ];
  return (
    <Section title="Rules">
      <div class="rules">
        <Table head={head} rows={rows.map(cellsOf)} />
      </div>
    </Section>
  );
}

function List({ title, items }: { title: string; items: string[] }) {
  if (!items.length) return null;
  return (
    <>
      <h3>{title}</h3>
      <ul>
        {[...new Set(items)].map((item) => (
          <li key={item}>{item}</li>
        ))}
      </ul>
    </>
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

function TaskDetails({ row, result }: { row: TaskRow; result: Result }) {
  const change =
    row.before.length && row.after.length
      ? scoreOf(row.after) - scoreOf(row.before)
      : scoreOf([...row.before, ...row.after]) - 1;
  const scores = [row.before, row.after]
    .filter(({ length }) => length)
    .map((answers) => Math.round(scoreOf(answers) * 100));
  return (
    <details>
      <summary>
        <b class={change > 0 ? 'good' : change < 0 ? 'bad' : ''}>{scores.join(' → ') || 'n/a'}</b>{' '}
        {oneLine(row.task, 140)} {isFlaky(row) && <span class="soft">(flaky)</span>}
      </summary>
      <pre>{row.task}</pre>
      {row.expected && <p class="soft">Expected: {row.expected}</p>}
      <div class="sides">
        {result.before && row.before.length > 0 && <Side name={result.before.name} answers={row.before} />}
        {row.after.length > 0 && <Side name={result.after.name} answers={row.after} />}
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
