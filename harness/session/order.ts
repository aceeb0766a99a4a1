import { fitOverlay, type GuestFacts, mergeOverlays, type Overlay } from '../agent/overlay.js';
import { proxyOverlay } from '../agent/proxy-overlay.js';
import { planDisks } from '../clouds/disks.js';
import { localNames, type ServedHost } from '../clouds/hosts.js';
import { serverOverlay, uncheckedTrust } from '../clouds/stand-in.js';
import { HOW_TO_GET_A_VM } from '../drivers/advice.js';
import type { ChosenBackend } from '../drivers/choose.js';
import type { Driver, GuestSpec } from '../drivers/driver.js';
import { newGuestName } from '../drivers/ownership/lease.js';
import { definitionOf, nameDrivers, openDriver } from '../drivers/registry.js';
import { DEFAULT_TIMEOUT_MS, EMULATED_TIMEOUT_MS, Pace } from '../host/time-policy.js';
import { findMention } from '../judge/mentions.js';
import { sourcesFor } from '../judge/reach.js';
import { lateWorkOverlay } from '../observe/deployment.js';
import { networkOverlay } from '../observe/network.js';
import { readyOverlay, SAMPLE_LAST_COMMAND } from '../observe/readiness.js';
import { companyNetworkOf } from '../plan/company-network.js';
import type { Content, Plan } from '../plan/plan.js';
import { probesOf } from '../plan/probes.js';
import type { StepResult } from '../results/draft.js';
import type { Scenario } from '../scenario/scenario.js';
import { UnsupportedError, UsageError } from '../source/errors.js';
import type { GuestKind } from '../source/result.js';
import { traceOverlay } from '../trace/overlay.js';
import { allText } from '../userdata/all-text.js';
import type { Backends } from './backends.js';
import type { RunContext } from './context.js';
import { chooseDelivery, type Delivery } from './delivery/choose.js';
import { lackOfDisks } from './disks/lack.js';
import { diskNamesOverlay } from './disks/names.js';
import { plainFoldersOverlay } from './disks/plain-folders.js';
import { emulationOverlay } from './emulation.js';
import { chooseImage, type Distros, defaultUserOverlay } from './images/choose.js';

/** The guest that a run is about to make, once flags, the scenario and the defaults are settled. */
export interface GuestOrder {
  plan: Plan;
  content: Content;
  driver: Driver;
  spec: GuestSpec;
  distros: Distros;
  delivery: Delivery;
  traced: boolean;
  timeoutMs: number;
  isEmulated?: boolean;
  /** How this guest differs from the cloud's. */
  background: string[];
}

/** Chooses the backend and settles what guest to ask it for. */
export async function orderGuest(
  content: Content,
  backends: Backends,
  { plan, options, status }: RunContext,
): Promise<StepResult & { order: GuestOrder }> {
  const { guest, timeout, budget } = plan.scenario.settings;
  const disks = planDisks(content.cloud.name, content.cloud.disks, allText(content.userData));
  const diskUse = disks.use && findMention(content.userData, disks.use);
  const asked = options.kind ?? guest.kind;
  const wish = asked === 'container' ? undefined : diskUse ? 'vm-with-disks' : asked;
  const chosen = await backends.choose(guest, status, wish);
  const { backend } = chosen.driver;
  const kind = chooseKind(chosen, asked);
  const definition = definitionOf(backend.driver);
  const { image, distros, notes: background } = chooseImage(chosen, content.userData, options.image ?? guest.image);
  if (kind === 'container')
    background.push("a container shares the host's kernel, so disks, swap and kernel modules were not tested");
  const delivery = chooseDelivery(backend.driver, kind, options.delivery ?? guest.delivery);
  const native = delivery === 'native' ? definition.native : undefined;
  if (native) refuseAdditions(plan.scenario);

  const timeoutMs = options.timeoutMs ?? timeout ?? (chosen.isEmulated ? EMULATED_TIMEOUT_MS : DEFAULT_TIMEOUT_MS);
  const driver = openDriver(backend, { pace: new Pace(timeoutMs), hasAnswered: true, onStatus: status });
  const name = newGuestName(plan.name);
  const hasDisks = kind === 'vm' && definition.hasDataDisks;
  if (chosen.isEmulated)
    background.push(`the VM was emulated, so its times${budget ? ', and the budget,' : ''} say nothing of the cloud's`);
  const spec: GuestSpec = {
    name,
    kind,
    image,
    labels: {},
    cpus: guest.cpus,
    memoryBytes: guest.memory,
    diskBytes: guest.disk,
    disks: hasDisks ? disks.disks : undefined,
    hardware: definition.buildsHardware ? await content.cloud.hardware?.(name) : undefined,
    profiles: guest.profiles,
    network: guest.network,
    target: options.target,
  };
  return {
    order: {
      plan,
      content,
      driver,
      spec,
      distros,
      delivery,
      traced: options.trace !== false && !native,
      timeoutMs,
      isEmulated: chosen.isEmulated,
      background,
    },
    findings: [
      ...(native?.findings(content.userData, content.cloud.name) ?? []),
      ...(diskUse && !hasDisks ? [lackOfDisks(diskUse, kind, definition.title)] : []),
    ],
    notes: [
      ...chosen.notes,
      ...(hasDisks ? disks.notes : []),
      ...uncheckedTrust(servedHosts(content), content.userData),
    ],
  };
}

function servedHosts({ cloud, mocks }: Content): ServedHost[] {
  return [...cloud.hosts, ...(mocks?.hosts ?? [])];
}

function chooseKind({ kinds, driver: { backend } }: ChosenBackend, asked?: GuestKind): GuestKind {
  const kind = asked ?? kinds[0] ?? 'container';
  if (kinds.includes(kind)) return kind;
  const able = nameDrivers((definition) => definition.kinds.includes(kind));
  throw new UnsupportedError(`${backend.sandbox ? 'the sandbox' : `this ${backend.driver}`} cannot start a ${kind}`, {
    fix: kind === 'vm' ? HOW_TO_GET_A_VM : `use ${able}`,
  });
}

function refuseAdditions({ settings, locate }: Scenario): void {
  const inGuest = (['proxy', 'ca_certs', 'prepare'] as const).find((key) => settings.guest[key]);
  const atTop = (['ready', 'mocks'] as const).find((key) => settings[key]);
  const path = inGuest ? ['guest', inGuest] : atTop && [atTop];
  if (!path) return;
  throw new UsageError(`native delivery adds nothing to the guest, so it cannot serve ${path.join('.')}`, {
    location: locate(path),
    fix: 'use the default delivery',
  });
}

/** All that the harness adds to this guest. */
export async function overlayFor(
  { plan, content, driver, spec, distros, traced, isEmulated }: GuestOrder,
  guest: GuestFacts,
): Promise<Overlay> {
  const { cloud, mocks, userData } = content;
  const hosts = servedHosts(content);
  const { ready } = plan.scenario.settings;
  const probes = probesOf(plan);
  const mayRace = content.payload.deployment?.steps.length && !content.payload.isBare;
  const overlay = mergeOverlays([
    await cloud.overlay({ name: guest.name, kind: guest.kind, hasHardware: spec.hardware !== undefined }),
    ...(mocks ? [await mocks.overlay()] : []),
    ...(mocks || hosts.length > 0 ? [serverOverlay(hosts, allText(userData))] : []),
    proxyOverlay(await companyNetworkOf(plan.scenario, localNames(hosts))),
    networkOverlay(),
    ...(isEmulated ? [emulationOverlay()] : []),
    guest.kind === 'container' ? plainFoldersOverlay(userData) : diskNamesOverlay(spec),
    ...(traced ? [traceOverlay(userData, { beforeLastCommand: ready && SAMPLE_LAST_COMMAND })] : []),
    ...(probes.length > 0 ? [readyOverlay(probes, sourcesFor(userData), driver.pace)] : []),
    ...(mayRace ? [lateWorkOverlay()] : []),
    ...(cloud.adminUser ? [] : [defaultUserOverlay(distros, plan)]),
  ]);
  return fitOverlay(overlay, distros.guest);
}
