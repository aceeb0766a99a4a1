import type { Backend, Driver } from './driver.js';
import type { ImageStore } from './images.js';
import { lxdDriver } from './lxd/driver.js';
import { lxdImages } from './lxd/images.js';
import { multipassDriver } from './multipass/driver.js';
import { multipassImages } from './multipass/images.js';

const DRIVERS: Record<Backend['driver'], (backend: Backend) => Driver> = {
  lxd: lxdDriver,
  incus: lxdDriver,
  multipass: multipassDriver,
};

export function openDriver(backend: Backend): Driver {
  return DRIVERS[backend.driver](backend);
}

export function openImages(backend: Backend): ImageStore {
  return backend.driver === 'multipass' ? multipassImages(backend) : lxdImages(backend);
}
