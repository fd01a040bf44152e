export const STYLE = `
:root { color-scheme: light dark; --ink: #1c2128; --soft: #57606a; --page: #fff; --panel: #f6f8fa; --line: #d0d7de;
  --good: #116329; --good-back: #ccf2d5; --bad: #b3202c; --bad-back: #ffdcd9; --accent: #0b5cc4; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6edf3; --soft: #9da7b3; --page: #0d1117; --panel: #161b22; --line: #363d47;
    --good: #6fdd8b; --good-back: #143d21; --bad: #ff9b93; --bad-back: #52191c; --accent: #6cb2ff; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 60rem; padding: 1.5rem 1rem 3rem; background: var(--page); color: var(--ink);
  font: 16px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 2rem 0 .5rem; font-size: 1.15rem; }
h3 { margin: .5rem 0 .25rem; font-size: .95rem; }
.soft { color: var(--soft); font-size: .9rem; }
.good { color: var(--good); } .bad { color: var(--bad); }
.verdict { margin: 1rem 0; padding: .75rem 1rem; border-left: 4px solid var(--soft); background: var(--panel); font-size: 1.1rem; }
.verdict.passed { border-color: var(--good); }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .35rem .75rem .35rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top;
  overflow-wrap: normal; }
td:last-child { overflow-wrap: anywhere; }
pre { margin: .25rem 0; padding: .75rem; border-radius: 6px; background: var(--panel); white-space: pre-wrap;
  font: .85rem/1.5 ui-monospace, monospace; }
ins { background: var(--good-back); color: var(--good); text-decoration: none; }
del { background: var(--bad-back); color: var(--bad); }
details { padding: .5rem 0; border-bottom: 1px solid var(--line); }
.rules td:not(:last-child) { white-space: nowrap; }
.rules td:last-child { width: 100%; }
.rules details { padding: .15rem 0 0; border: 0; }
.rules pre { max-height: 9rem; overflow-y: auto; }
@media (max-width: 36rem) {
  .rules tr { display: flex; flex-wrap: wrap; padding: .35rem 0; border-bottom: 1px solid var(--line); }
  .rules th, .rules td { min-width: 4.75rem; padding: 0 .5rem 0 0; border: 0; }
  .rules th:last-child { display: none; }
}
summary { cursor: pointer; }
ul, ol { margin: .25rem 0; padding-left: 1.75rem; }
.sides { display: grid; gap: 0 1rem; grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)); }
svg { display: block; margin-top: .75rem; width: 100%; max-width: 34rem; }
svg text { fill: var(--soft); font-size: 13px; }
svg .axis { stroke: var(--line); }
svg .trend { fill: none; stroke: var(--accent); stroke-width: 2.5; }
svg circle { fill: var(--accent); }
`;
