import type { ComponentChildren } from 'preact';
import { render } from 'preact-render-to-string';
import { STYLE } from './style.ts';

interface Page {
  title: string;
  subtitle: string;
  verdict: string;
  passed: boolean;
}

/** One file with no script and no network use. Preact escapes all text. */
export function renderPage({ title, subtitle, verdict, passed }: Page, content: ComponentChildren): string {
  return `<!doctype html>\n${render(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <title>{title}</title>
        <style>{STYLE}</style>
      </head>
      <body>
        <h1>{title}</h1>
        <div class="soft">{subtitle}</div>
        <p class={passed ? 'verdict passed' : 'verdict'}>{verdict}</p>
        {content}
      </body>
    </html>,
  )}\n`;
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Table({ head, rows }: { head?: string[]; rows: ComponentChildren[][] }) {
  return (
    <table>
      {head && (
        <tr>
          {head.map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      )}
      {rows.map((cells, row) => (
        <tr key={row}>
          {cells.map((cell, at) => (
            <td key={at}>{cell}</td>
          ))}
        </tr>
      ))}
    </table>
  );
}
