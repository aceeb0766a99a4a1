import { UsageError } from '../../source/errors.js';
import type { DriverName, GuestKind } from '../../source/result.js';

/** `direct` writes into a container before its first start; `wrapper` takes a boot of its own; `native` is Multipass's. */
export type Delivery = 'direct' | 'wrapper' | 'native';

/** The delivery that was asked for, or else the one closest to a true first boot. */
export function chooseDelivery(driver: DriverName, kind: GuestKind, asked?: Delivery): Delivery {
  if (asked === 'native' && driver !== 'multipass') {
    throw new UsageError(`native delivery is Multipass's own, and the driver is ${driver}`, {
      fix: 'add --driver multipass, or leave out --delivery',
    });
  }
  if (asked === 'direct' && kind === 'vm') {
    throw new UsageError('direct delivery needs a container: a VM takes no files before its first start', {
      fix: driver === 'multipass' ? 'leave out --delivery' : 'add --kind container, or leave out --delivery',
    });
  }
  return asked ?? (kind === 'vm' ? 'wrapper' : 'direct');
}
