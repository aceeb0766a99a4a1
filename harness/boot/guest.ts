import { type Ask, askThrough, type Exec } from '../agent/ask.js';
import type { GuestFacts } from '../agent/overlay.js';
import type { Driver } from '../drivers/driver.js';

/** One guest on its driver. */
export interface GuestHandle extends GuestFacts {
  driver: Driver;
  exec: Exec;
  ask: Ask;
}

export function guestHandle(driver: Driver, { name, kind }: GuestFacts): GuestHandle {
  const exec: Exec = (argv, options) => driver.exec(name, argv, options);
  return { name, kind, driver, exec, ask: askThrough(exec) };
}
