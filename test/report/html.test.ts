import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { formatPage } from '../../harness/report/html/page.js';
import { folderWith } from '../support/files.js';
import { FAILED, launchBrowser, ODD_LINES, RESULTS, resultFullOf } from './results.js';

let browser: Awaited<ReturnType<typeof launchBrowser>>;
beforeAll(async () => {
  browser = await launchBrowser();
}, 120_000);
afterAll(() => browser?.close(), 120_000);

async function open(results, options = {}) {
  const url = pathToFileURL(join(folderWith({ 'report.html': await formatPage(results) }), 'report.html')).href;
  const page = await browser.newPage(options);
  const trouble = [];
  page.on('pageerror', (error) => trouble.push(error.message));
  page.on('console', (message) => trouble.push(message.text()));
  page.on('request', (request) => request.url() !== url && trouble.push(request.url()));
  await page.goto(url);
  return { page, trouble };
}

test('shows what went wrong first, with its source, even without scripts', async () => {
  const { page } = await open(RESULTS, { javaScriptEnabled: false });
  expect(await page.locator('h2').allInnerTexts()).toEqual(['web', 'db', 'users', 'late']);
  expect(await page.locator('.scenario[open] h2').allInnerTexts()).toEqual(['web', 'db']);
  expect(await page.locator('.blamed').innerText()).toBe('> 14 |   - cp /opt/app.conf /etc/nginx/');
});

test('draws each bar to scale', async () => {
  const { page } = await open([FAILED]);
  expect(await page.locator('.timeline .name').allInnerTexts()).toEqual(['final', 'scripts_user', 'exit 1 cp']);
  const whole = await page.locator('.stage .bar').boundingBox();
  const last = await page.locator('.command .bar').boundingBox();
  expect(last.width / whole.width).toBeCloseTo(0.25);
  expect((last.x - whole.x) / whole.width).toBeCloseTo(0.75);
});

test('searches the logs, and leaves user-data out', async () => {
  const artifacts = folderWith({
    'cloud-init-output.log': '\none\nError (a.b)\nthree\nerror (a-b)\n',
    'journal.log': 'quiet\n',
    'user-data': 'unmasked-value',
  });
  const { page, trouble } = await open([{ ...FAILED, artifacts }]);
  expect(await page.content()).not.toContain('unmasked-value');
  const log = page.locator('.log pre').first();

  await page.getByRole('searchbox').fill('ERROR (a.b');
  expect(await page.locator('.log output').allInnerTexts()).toEqual(['1 matching', '0 matching']);
  expect(await log.locator('mark').allInnerTexts()).toEqual(['Error (a.b']);
  await log.getByRole('button', { name: '3' }).click();
  expect(await log.locator('mark').allInnerTexts()).toEqual(['Error (a.b)']);
  expect(await log.textContent()).toBe('\none\nError (a.b)\nthree\nerror (a-b)\n');

  await page.getByRole('searchbox').fill('');
  expect(await log.locator('mark').count()).toBe(0);
  expect(trouble).toEqual([]);
});

test('keeps the end of a long log, with its own line numbers', async () => {
  const text = Array.from({ length: 30_000 }, (_, index) => `line ${index + 1} ${'x'.repeat(50)}\n`).join('');
  const { page } = await open([{ ...FAILED, artifacts: folderWith({ 'journal.log': text }) }]);
  expect(await page.locator('.log summary').innerText()).toContain('30000 lines; only its end is here');
  await page.getByRole('searchbox').fill('line 29999 ');
  expect(await page.locator('.log button').allInnerTexts()).toEqual(['29999']);
});

test('any text stays text, and fits a phone', async () => {
  const text = [...ODD_LINES, 'w'.repeat(400)].join('\n');
  const artifacts = folderWith({ '<img src=x>.log': text });
  const results = [{ ...resultFullOf(text), artifacts }, resultFullOf(text)];
  const { page, trouble } = await open(results, { viewport: { width: 380, height: 800 } });
  await page.getByRole('searchbox').fill('<img');
  expect(await page.locator('.log pre').innerText()).toContain(ODD_LINES[3]);
  expect(await page.locator('.evidence').first().textContent()).toContain(ODD_LINES.slice(0, 6).join('\n'));
  expect([await page.locator('img').count(), await page.locator('script').count()]).toEqual([0, 1]);
  expect(await page.title()).toBe('bootcheck: 2 failed');
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(380);
  expect(trouble).toEqual([]);
});
