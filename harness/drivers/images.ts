/** The images that `guest.prepare` made on one backend. A guest is made from one through `Driver.resolveImage(name)`. */
export interface ImageStore {
  /** Ours alone. */
  list(signal?: AbortSignal): Promise<string[]>;
  /** Keeps a stopped guest's disk under `name`. The guest is then purged as usual. */
  save(guest: string, name: string, signal?: AbortSignal): Promise<void>;
  remove(name: string, signal?: AbortSignal): Promise<void>;
}

export function preparedImageName(contentHash: string): string {
  return `bootcheck-image-${contentHash.slice(0, 24)}`;
}

export function isPreparedImage(name: string): boolean {
  return /^bootcheck-image-[0-9a-f]{24}$/.test(name);
}
