# "shell" gives the output of each !{…} in the prompt, which is never run.
- task_input: /commit
  shell:
    git diff --staged: |
      +++ b/src/cart.ts
      -  return total;
      +  return Math.round(total * 100) / 100;
  checks:
    - { type: starts-with, value: fix }
    - { type: max-words, value: 40 }
- task_input: /commit users asked for it
  shell:
    git diff --staged: |
      +++ b/src/export.ts
      +export function toCsv(rows: Row[]) { return rows.map(toLine).join('\n'); }
  checks:
    - { type: starts-with, value: feat }
    - { type: max-words, value: 40 }
- task_input: /commit
  shell:
    git diff --staged: |
      +++ b/README.md
      -Run npm start.
      +Run npm start, then open localhost:3000.
  checks:
    - { type: starts-with, value: docs }
    - { type: max-words, value: 40 }
- task_input: /commit
  shell:
    git diff --staged: |
      +++ b/test/cart.test.ts
      +test('an empty cart costs nothing', () => expect(total([])).toBe(0));
  checks:
    - { type: starts-with, value: test }
    - { type: max-words, value: 40 }
- task_input: /commit crashed on guests
  shell:
    git diff --staged: |
      +++ b/src/profile.ts
      -  return user.name;
      +  return user?.name ?? 'Guest';
  checks:
    - { type: starts-with, value: fix }
    - { type: max-words, value: 40 }
- task_input: /commit
  shell:
    git diff --staged: |
      +++ b/src/theme.ts
      +export const darkTheme = { page: '#000', ink: '#fff' };
  checks:
    - { type: starts-with, value: feat }
    - { type: max-words, value: 40 }
- task_input: /commit no change in behaviour
  shell:
    git diff --staged: |
      +++ b/src/tax.ts
      -const r = 0.2;
      +const VAT_RATE = 0.2;
  checks:
    - { type: starts-with, value: refactor }
    - { type: max-words, value: 40 }
- task_input: /commit
  shell:
    git diff --staged: |
      +++ b/docs/api.md
      +GET /orders lists the orders of the signed-in user.
  checks:
    - { type: starts-with, value: docs }
    - { type: max-words, value: 40 }
- task_input: /commit off by one
  shell:
    git diff --staged: |
      +++ b/src/pages.ts
      -  return Math.floor(count / size);
      +  return Math.ceil(count / size);
  checks:
    - { type: starts-with, value: fix }
    - { type: max-words, value: 40 }
- task_input: /commit
  shell:
    git diff --staged: |
      +++ b/test/tax.test.ts
      +test('adds VAT', () => expect(gross(100)).toBe(120));
  checks:
    - { type: starts-with, value: test }
    - { type: max-words, value: 40 }
- task_input: /commit
  shell:
    git diff --staged: |
      +++ b/src/search.ts
      +export function searchByTag(tag: string) { return index.get(tag) ?? []; }
  checks:
    - { type: starts-with, value: feat }
    - { type: max-words, value: 40 }
- task_input: /commit typo
  shell:
    git diff --staged: |
      +++ b/CONTRIBUTING.md
      -Open a pul request.
      +Open a pull request.
  checks:
    - { type: starts-with, value: docs }
    - { type: max-words, value: 40 }
