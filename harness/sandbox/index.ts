export {
  type DownOptions,
  type ResumeOptions,
  resumeSandbox,
  sandboxDown,
  sandboxUp,
  type UpOptions,
} from './control.js';
export type { SandboxBackend } from './record.js';
export { type SandboxImage, type SandboxStatus, sandboxStatus } from './status.js';
