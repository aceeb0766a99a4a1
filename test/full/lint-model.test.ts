import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { runningSandbox, sandboxClient } from '../support/sandbox.js';
import { modelAnswer, samplePayloads } from '../userdata/comparison.js';

test("the model agrees with the guest's own cloud-init", async () => {
  const { image, env, backend } = await runningSandbox();
  const guest = `model-oracle-${randomUUID().slice(0, 8)}`;
  onTestFinished(() => sandboxClient(['delete', '--force', guest]).then(() => {}));
  await sandboxClient(['launch', image ?? '', guest]);

  const payloads = samplePayloads(1500, 1);
  const oracle = readFileSync(new URL('../userdata/fixtures/oracle.py', import.meta.url), 'utf8');
  const input = JSON.stringify(payloads.map((payload) => payload.toString('base64')));
  const { stdout } = await execa(backend === 'lxd' ? 'lxc' : 'incus', ['exec', guest, '--', 'python3', '-c', oracle], {
    env,
    input,
  });

  const answers = JSON.parse(stdout);
  expect(answers).toHaveLength(payloads.length);
  for (const [index, payload] of payloads.entries()) {
    expect.soft(await modelAnswer(payload), JSON.stringify(payload.toString())).toEqual(answers[index]);
  }
});
