import type { Backend, Driver } from './driver.js';
import { lxdDriver } from './lxd/driver.js';
import { multipassDriver } from './multipass/index.js';

const DRIVERS: Record<Backend['driver'], (backend: Backend) => Driver> = {
  lxd: lxdDriver,
  incus: lxdDriver,
  multipass: multipassDriver,
};

export function openDriver(backend: Backend): Driver {
  return DRIVERS[backend.driver](backend);
}
