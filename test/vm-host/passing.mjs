import assert from 'node:assert/strict';
import { assertLogsSavedAndNoGuestLeft, assertOneBoot, runOnVm } from './on-vm.mjs';

const CHECKS = ['user deploy', 'file /srv/site/state', 'service site', 'http :8080/health', 'the guest is a VM'];

const { exitCode, result } = await runOnVm('passing.scenario.yaml');
// The unit is started and not enabled.
assert.deepEqual(
  result.findings.map(({ rule }) => rule),
  ['not-kept-at-reboot'],
);
const written = result.checks.filter(({ derived }) => !derived).map(({ name, outcome }) => [name, outcome]);
assert.deepEqual(
  written,
  CHECKS.map((name) => [name, 'passed']),
);
assert.equal(exitCode, 0);
assertOneBoot(result);
await assertLogsSavedAndNoGuestLeft(result);
console.log(`ok: a sound config passed its checks on a VM, in ${Math.round(result.seconds.total)} s`);
