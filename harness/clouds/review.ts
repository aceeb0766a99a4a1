import * as z from 'zod';
import type { Answer } from '../agent/ask.js';
import { type Finding, newFinding } from '../source/finding.js';
import type { CloudName } from '../source/payload.js';
import type { UserData } from '../userdata/model.js';
import type { CloudReview } from './cloud.js';
import { uncheckedAccess } from './not-checked.js';
import { type SeenCommand, withAskers } from './requests/askers.js';
import { findGaps } from './requests/gaps.js';
import { findRefusals } from './requests/refusals.js';
import { formatRequests, parseRequests } from './requests/requests.js';
import { sourceLines } from './source-lines.js';

const REQUEST_LOG = 'cloud-requests.log';

const reportSchema = z.object({ requests: z.string(), state: z.string(), said: z.string() });
export type StandInReport = z.output<typeof reportSchema>;

export const STAND_IN_QUESTION = { probe: 'stand_in', args: null, answer: reportSchema };

/** Judges what the stand-in was asked. */
export function reviewStandIn(
  cloud: CloudName,
  { value: report, error }: Answer<StandInReport>,
  userData: UserData,
  commands: readonly SeenCommand[],
): CloudReview {
  // A guest that is off or wedged has had its verdict from the boot.
  if (!report) return { findings: [], files: { [REQUEST_LOG]: `not fetched: ${error}\n` } };
  const { file } = userData.payload.origin;
  const requests = withAskers(parseRequests(report.requests), commands, sourceLines(userData));
  const failures = report.state === 'active' ? [] : [standInFailed(report.state, report.said)];
  return {
    findings: [...failures, ...findGaps(requests, cloud, file), ...findRefusals(requests, file)],
    notes: uncheckedAccess(requests, cloud),
    files: { [REQUEST_LOG]: formatRequests(requests) },
  };
}

function standInFailed(state: string, said: string): Finding {
  const message = `the cloud's stand-in is not running in the guest (${state || 'unknown'}), so requests to it may have failed`;
  return newFinding('cloud-stand-in-failed', undefined, message, {
    evidence: said,
    fix: 'It needs systemd, iproute2, openssl, ca-certificates and a kernel with veth in the guest.',
  });
}
