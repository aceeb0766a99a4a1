import type { Answer } from '../agent/ask.js';
import type { Hardware } from '../agent/hardware.js';
import type { GuestFacts, Overlay } from '../agent/overlay.js';
import type { Finding } from '../source/finding.js';
import type { NamedSecret } from '../source/masking/secret.js';
import type { CloudName, Payload } from '../source/payload.js';
import type { DataDisk, DiskLayout, TerraformResource } from '../source/resource.js';
import type { UserData } from '../userdata/model.js';
import type { ServedHost } from './hosts.js';
import type { SeenCommand } from './requests/askers.js';
import type { StandInReport } from './review.js';
import type { Store } from './store/store.js';

/** Reserved for documentation, so it leads nowhere. */
export const PUBLIC_ADDRESS = '203.0.113.10';

/** What a cloud is made from, besides the scenario's settings for it. */
export interface CloudInputs {
  payload: Payload;
  resource?: TerraformResource;
  /** The scenario's, or else the resource's. */
  disks?: DataDisk[];
  store: Store;
  /** The way to what is public on its hosts. */
  proxy?: { url: string; noProxy: string[] };
}

/** What a cloud has to say once the guest has run. */
export interface CloudReview {
  findings: Finding[];
  notes?: string[];
  /** Files for the run's folder, by name. */
  files: Record<string, string>;
}

/** How one cloud hands user-data to a guest. */
export interface Cloud {
  name: CloudName;
  /** The names that `cloud-init status` may give its datasource. */
  datasources: readonly string[];
  /** The account that the cloud makes instead of the image's default one. */
  adminUser?: string;
  disks?: DiskLayout;
  /** Those that it serves. */
  secrets: readonly NamedSecret[];
  /** The files and folders on this host that it serves. */
  inputs?: readonly string[];
  /** Those that its stand-in serves inside the guest. */
  hosts: readonly ServedHost[];
  /** What can be told without a guest. */
  lint?(userData: UserData): Finding[];
  /** Its machine, for a driver that can build one. The same for all guests but for the disc, so that it can be saved. */
  hardware?(guestName: string): Promise<Hardware>;
  /** Puts the payload where this cloud's datasource reads it. */
  overlay(guest: GuestFacts): Promise<Overlay>;
  /** Judges what its stand-in heard, if it has one. */
  review?(report: Answer<StandInReport>, userData: UserData, commands: readonly SeenCommand[]): CloudReview;
}
