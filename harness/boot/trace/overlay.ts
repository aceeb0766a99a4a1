import type { Overlay } from '../../agent/overlay.js';
import type { UserData } from '../../userdata/model.js';

export function traceOverlay(_userData: UserData): Overlay {
  return { files: [], notes: [] };
}
