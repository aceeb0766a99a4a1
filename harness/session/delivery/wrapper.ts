// A guest that takes no files before its start is given a wrapper as its user-data. That holds the boot early on; the
// files are written, and cloud-init begins again in the same boot.
import { setTimeout as sleep } from 'node:timers/promises';
import { guestFile } from '../../agent/guest-files.js';
import { cloudInitSetting, GUEST_HOME, mergeOverlays, type Overlay } from '../../agent/overlay.js';
import type { StartedBoot } from '../../drivers/definition.js';
import { UnreachableError } from '../../drivers/driver.js';
import { guestHandle } from '../../drivers/guest-handle.js';
import { type DriverName, definitionOf } from '../../drivers/registry.js';
import { ProgramTimeoutError } from '../../host/program.js';
import type { DeliveryRequest } from './deliver.js';
import { bundleOf, unpack, wrapperFailure } from './unpack.js';

/** See guest/units/hold-boot.sh. The second is there until the wrapper's login has ended. */
const [GATE, NEXT_STEPS] = ['/run/bootcheck/gate', '/run/bootcheck/next-steps'];
const OPEN_GATE = ['/bin/sh', '-c', `[ ! -p ${GATE} ] || : >${GATE}`];
const LOGIN_PAUSE_MS = 1000;

const AFTER_WRAPPER: Overlay = {
  files: [
    // What the wrapper's stage wrote stays. A datasource's own would be for the cloud's interfaces.
    cloudInitSetting('network', 'network: {config: disabled}\n'),
    { path: `${GUEST_HOME}/unwrapped`, content: '' },
  ],
  notes: [
    'cloud-init began twice in this boot, as the journal shows: first for a wrapper, which only held the boot',
    "the network's configuration is the backend's, not the datasource's",
  ],
};

/** A cloud-config that only holds the boot, whatever the backend's vendor data asks for. */
export function wrapperConfig(driver: DriverName): string {
  return cloudConfig(['bootcmd'], holdCommands(driver));
}

/** The same for the builder of an image, whose boot goes on to its end. */
export function builderConfig(driver: DriverName, builder: string): string {
  const { login, imagesKeepCloudConfig } = definitionOf(driver);
  const ofImage = [`if [ "$INSTANCE_ID" != ${builder} ]; then`, ...holdCommands(driver), 'exit', 'fi'].join('\n');
  const bootcmd = [
    ...(imagesKeepCloudConfig ? [ofImage] : []),
    // In a long build, apt's daily timer would fetch the indexes that a config forgets to.
    "systemctl stop --no-block '*.timer' || true",
    ...(login ? [login.wrapperCommand(true)] : []),
  ];
  // A VM's image has hardly any free space until its file system has grown to the disk, which a build's steps need.
  return cloudConfig(['bootcmd', 'growpart', 'resizefs'], bootcmd);
}

function holdCommands(driver: DriverName): string[] {
  const { login } = definitionOf(driver);
  return [guestFile('units/hold-boot.sh'), ...(login ? [login.wrapperCommand(false)] : [])];
}

function cloudConfig(first: string[], bootcmd: string[]): string {
  // final_message writes boot-finished, which a backend may wait for.
  const modules = { cloud_init_modules: first, cloud_config_modules: [], cloud_final_modules: ['final_message'] };
  return `#cloud-config\n${JSON.stringify({ ...modules, bootcmd }, null, 2)}\n`;
}

export async function deliverByWrapper(request: DeliveryRequest): Promise<StartedBoot> {
  const { driver, spec, userData, timeoutMs, signal } = request;
  const { title, login, startsOnCreate } = definitionOf(driver.backend.driver);
  const loginOverlays = login ? [login.overlay(userData, timeoutMs, driver.pace)] : [];
  const overlay = mergeOverlays([request.overlay, AFTER_WRAPPER, ...loginOverlays]);

  if (!request.isAhead) {
    await request.create({ ...spec, cloudConfig: wrapperConfig(driver.backend.driver) }).catch((error) => {
      const reason = login?.explainFailure(error);
      throw reason ? wrapperFailure(reason) : error;
    });
    if (!startsOnCreate) await driver.start(spec.name, signal);
  }
  request.onStatus?.('delivering the user-data');
  await unpack(guestHandle(driver, spec), 'start_over', await bundleOf(overlay.files), signal);
  await request.beforeBoot?.();

  const startedAt = performance.now();
  request.onStatus?.(login ? `booting; ${title} cannot log in yet` : 'booting');
  await openGate(request, login !== undefined);
  return { startedAt, notes: overlay.notes, noise: [] };
}

/**
 * Lets the boot go on. That ends the wrapper's login, perhaps before it has answered, so this lasts until the boot under
 * test has one. If it never has, the next `exec` reports the lock-out.
 */
export async function openGate({ driver, spec, timeoutMs, signal }: DeliveryRequest, hasLogin: boolean): Promise<void> {
  const { pace } = driver;
  // The guest forces a login at the time-out, which it counts from when its service starts.
  const giveUpAt = performance.now() + timeoutMs + pace.ms('tool') + pace.ms('login');
  let mayBeShut = true;
  do {
    try {
      if (mayBeShut) {
        mayBeShut = !hasLogin;
        await driver.exec(spec.name, OPEN_GATE, { timeoutMs: pace.ms('call'), signal }).catch((error) => {
          // The program has not started, so the gate is as it was.
          mayBeShut ||= error instanceof UnreachableError && error.reason === 'not-ready';
          throw error;
        });
      }
      if (!hasLogin || !(await driver.pull(spec.name, NEXT_STEPS, 1, signal))) return;
      mayBeShut = true;
    } catch (error) {
      if (!(error instanceof UnreachableError || error instanceof ProgramTimeoutError)) throw error;
      if (error instanceof UnreachableError && error.reason === 'not-running') return;
    }
    await sleep(LOGIN_PAUSE_MS * pace.slowness, undefined, { signal });
  } while (performance.now() < giveUpAt);
}
