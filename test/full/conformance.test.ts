import { testBoots, testPrimitives } from '../support/multipass/conformance.js';
import { multipassTarget, ON_REAL_MULTIPASS, sandboxTarget } from '../support/multipass/targets.js';
import { INCUS_SANDBOX_DIR } from '../support/sandbox.js';

const sandboxes = {
  'LXD, direct': () => sandboxTarget('direct'),
  'LXD, wrapper': () => sandboxTarget('wrapper'),
  'Incus, direct': () => sandboxTarget('direct', INCUS_SANDBOX_DIR),
  'Incus, wrapper': () => sandboxTarget('wrapper', INCUS_SANDBOX_DIR),
};

for (const [label, open] of Object.entries({ ...(ON_REAL_MULTIPASS ? {} : sandboxes), Multipass: multipassTarget })) {
  testPrimitives(`${label}: primitives`, open, '1 MB');
  testBoots(`${label}: boots`, open);
}
