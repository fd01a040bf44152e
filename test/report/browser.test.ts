import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../src/core/process.ts';
import { learner } from '../support/scripts.ts';
import { easyWin } from '../support/testing.ts';

const executablePath = ['chromium', 'chromium-browser', 'google-chrome'].map(findProgram).find(Boolean);
if (!executablePath && process.env.REQUIRE_ALL_TESTS) throw new Error('Chromium is not installed.');
if (!executablePath) process.stderr.write('Skipped the report test: no Chromium on PATH.\n');

const HOSTILE = `</pre><script>document.title = 'hacked'</script><img src="x.png"> ${'w'.repeat(300)}`;

test.skipIf(!executablePath)(
  "the report shows the whole result, on a phone too, in light and dark, and a model's text stays text",
  async () => {
    const args = [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ];
    const browser = await chromium.launch({ executablePath, args });
    onTestFinished(() => browser.close());
    const box = await easyWin({
      script: learner('- End with <b>DONE</b>.', (obeys) => `${HOSTILE} ${obeys ? 'DONE' : ''}`),
    });
    await box.evolve();

    const page = await browser.newPage({ viewport: { width: 360, height: 700 } });
    const requested = [];
    page.on('request', (request) => requested.push(request.url()));
    const url = pathToFileURL(`${box.runFolder()}/report.html`).href;
    await page.goto(url);

    expect([await page.title(), requested, await page.locator('script, img').count()]).toEqual([
      'global: accepted',
      [url],
      0,
    ]);
    expect(await page.locator('h2').allTextContents()).toEqual([
      'Rules',
      'What changed',
      'Figures',
      'Gates',
      'Holdout tasks',
    ]);
    expect(await page.locator('.verdict').textContent()).toContain('+100.0 points (97.8% interval');
    expect((await page.locator('ins').allTextContents()).join('')).toContain('- End with <b>DONE</b>.');
    expect(await page.locator('.rules td').first().textContent()).toBe('mended');
    expect(await page.locator('li').first().textContent()).toContain('added a rule');
    await page.locator('section > details summary').first().click();
    expect(await page.locator('.sides pre').first().textContent()).toContain(HOSTILE);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);

    const style = () =>
      page.evaluate(() => [
        getComputedStyle(document.body).backgroundColor,
        getComputedStyle(document.body).fontFamily,
      ]);
    expect(await style()).toEqual(['rgb(255, 255, 255)', 'system-ui, sans-serif']);
    await page.emulateMedia({ colorScheme: 'dark' });
    expect((await style())[0]).toBe('rgb(13, 17, 23)');
    await page.setViewportSize({ width: 1000, height: 700 });
    const tops = await page
      .locator('details[open] .sides > div')
      .evaluateAll((sides) => sides.map((side) => side.getBoundingClientRect().top));
    expect(tops).toEqual([tops[0], tops[0]]);
  },
);
