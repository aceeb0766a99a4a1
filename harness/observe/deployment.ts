// What is asked of a guest, and added to it, to rehearse a deployment's steps.
import * as z from 'zod';
import type { Question } from '../agent/ask.js';
import { probeFile } from '../agent/guest-files.js';
import { GUEST_HOME, type Overlay } from '../agent/overlay.js';
import type { GuestStep } from '../source/deployment.js';
import type { Location } from '../source/location.js';
import { guestSeconds } from './facts.js';

const LATE_WORK = `${GUEST_HOME}/late_work.py`;

const madeSchema = z.object({
  kind: z.enum(['path', 'change', 'account', 'port']),
  name: z.string().max(4096),
  time: guestSeconds,
});
/** Something that came to be, or a file that changed, after cloud-init's first stage. */
export type Made = z.output<typeof madeSchema>;

/** A task that Ansible ran on the guest. */
export interface AnsibleTask {
  location?: Location | null;
  name: string;
  module: string;
  args: Record<string, string>;
  /** It is tried until it works. */
  retries: boolean;
}

/** What the host knows of the steps, by their index. Those in the guest are among its facts. */
export interface Rehearsal {
  /** Missing where the guest could not tell. */
  made?: Made[];
  skipped: { index: number; why: string }[];
  onHost: {
    index: number;
    failure?: { message: string; evidence?: string; location?: Location };
    tasks: AnsibleTask[];
  }[];
}

export const LATE_WORK_QUESTION: Question<Made[]> = {
  probe: 'late_work',
  imports: ['list_processes', 'list_sockets'],
  args: null,
  work: 'exec',
  answer: z.array(madeSchema).max(50_000),
};

export function lateWorkOverlay(): Overlay {
  const dropIn = `[Service]\nExecStartPre=-/usr/bin/python3 -I -S -B ${LATE_WORK}\n`;
  return {
    files: [
      { path: LATE_WORK, content: probeFile('late_work') },
      { path: '/etc/systemd/system/cloud-config.service.d/bootcheck-steps.conf', content: dropIn },
    ],
    notes: ['extensions and provisioners ran after cloud-init had ended, though the cloud does not wait for it'],
  };
}

export function startQuestion(step: GuestStep, index: number, isTraced: boolean): Question<null> {
  const { by, shell, folder, user, runAs, port, env, command, downloads = [], files = [], upload } = step;
  return {
    probe: 'start_step',
    imports: ['boot_system', 'boot_steps', 'list_processes', 'list_sockets', 'step_process', 'step_files'],
    args: {
      ...{ index, isTraced, by, shell, folder, user, runAs, port, env, downloads },
      command: command.text,
      files: files.map(({ path, mode, content }) => ({ path, mode, content: content.toString('base64') })),
      upload: upload?.stream.toString('base64'),
    },
    acts: true,
    answer: z.null(),
  };
}
