// Copy this beside a scenarios/ folder that has the nginx scenario.
import { guestTest } from 'bootcheck/vitest';
import { expect } from 'vitest';

const test = guestTest('nginx', { variables: [{ name: 'environment', value: 'test' }] });

test('serves the page that the template made', { timeout: 60_000 }, async ({ guest }) => {
  const { status, body } = await guest.http('/');
  expect(status).toBe(200);
  expect(body).toContain('IaC-Lab (test)');
  expect(await guest.readFile('/var/www/html/health')).toBe('ok');
  expect(await guest.exec('nginx -t')).toMatchObject({ exitCode: 0 });
});

test('starts nginx again after a reboot', { timeout: 300_000 }, async ({ guest }) => {
  expect(await guest.reboot()).toPass();
  await expect(guest).toPassCheck({ http: '/health', body: 'ok', within: '10s' });
});
