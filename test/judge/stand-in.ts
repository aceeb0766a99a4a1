import { UBUNTU } from '../../harness/distros/ubuntu.js';
import { judgeFacts, runScript, type Situation, userDataOf } from '../support/boot/judging.js';

export const DEBIAN = 'ID=debian\nVERSION_ID="13"\n';
export const FAKE_SYSTEMCTL = 'cp /bin/true systemctl; ';

/** Runs a script here, and judges it as if in a Debian that stands in for Ubuntu and lacks `absent`. */
export async function judgeInStandIn(code: string, absent?: string[], { facts, expectation, mirror }: Situation = {}) {
  const text = `#!/bin/sh\n${code}\n`;
  const { trace } = await runScript(text);
  return judgeFacts(await userDataOf(text), {
    facts: { trace, osRelease: DEBIAN, ...facts },
    absent,
    mirror,
    expectation: { cloudImage: UBUNTU, ...expectation },
  });
}
