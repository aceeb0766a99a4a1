import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { guestFile } from '../../agent/guest-files.js';
import { firstStageDropIn, mergeOverlays, type Overlay } from '../../agent/overlay.js';
import type { StartedBoot } from '../../drivers/definition.js';
import { guestHandle } from '../../drivers/guest-handle.js';
import { askOrFail } from '../../observe/ask-one.js';
import type { DeliveryRequest } from './deliver.js';
import { type DirectRequest, deliverDirectly } from './direct.js';
import { bundleOf } from './unpack.js';
import { wrapperConfig } from './wrapper.js';

const HOLD_UNIT = 'bootcheck-hold.service';

/** Takes a guest as far as it can go without its user-data: to cloud-init's first stage, or to the wrapper's hold. */
export async function startAhead(request: DirectRequest & Pick<DeliveryRequest, 'delivery'>): Promise<void> {
  const { driver, spec, signal } = request;
  if (request.delivery === 'wrapper') {
    await request.create({ ...spec, cloudConfig: wrapperConfig(driver.backend.driver) });
    return driver.start(spec.name, signal);
  }
  const files = [
    { path: `/etc/systemd/system/${HOLD_UNIT}`, content: guestFile(`units/${HOLD_UNIT}`) },
    firstStageDropIn('hold', `[Unit]\nWants=${HOLD_UNIT}\n`),
  ];
  await deliverDirectly({ ...request, overlay: mergeOverlays([request.overlay, { files, notes: [] }]) });
}

/** Whether a container that is held with one overlay can go on with the other. */
export function differOnlyInLateFiles(held: Overlay, wanted: Overlay): boolean {
  const early = ({ files }: Overlay): unknown => files.map((file) => (file.late ? file.path : file));
  return isDeepStrictEqual(early(held), early(wanted));
}

export async function releaseHeld({ driver, spec, overlay, signal }: DeliveryRequest): Promise<StartedBoot> {
  const bundle = await bundleOf(overlay.files.filter(({ late }) => late));
  const question = { probe: 'release', imports: ['unpack'], args: { bundle }, answer: z.null() };
  const startedAt = performance.now();
  await askOrFail(guestHandle(driver, spec), question, signal, 'the spare guest could not take the user-data');
  return { startedAt, notes: overlay.notes, noise: [] };
}
