// Every wait for a guest or its backend is listed here, with its length for a quick guest.

export const DEFAULT_TIMEOUT_MS = 5 * 60_000;
export const EMULATED_TIMEOUT_MS = 30 * 60_000;

/** These follow the guest's speed alone, so that a long `--timeout` neither delays bad news nor changes a check. */
const PATIENCE_SECONDS = {
  /** For the first sign of life from a question that may be asked again. */
  greeting: 15,
  /** Between two heartbeats of a boot. */
  heartbeat: 6,
  /** One question of the watch over a boot. */
  slice: 10,
  /** Until a guest that is stopped counts as powered off. */
  stopped: 6,
  /** The same, where it may be rebooting. */
  reboot: 30,
  /** Asking whether a backend works. */
  probe: 30,
  /** For a daemon that is busy or restarting. */
  daemon: 45,
  /** For what is still worth doing after an interruption. */
  interrupted: 10,
  /** How long a process must last, or keep failing, for that to count. */
  probation: 1,
  /** How long the config's own services must stay up, where the scenario sets no `settle`. */
  settle: 10,
  /** Until a script counts as waiting for a disk that is attached late. */
  standstill: 10,
  /** The same for any other step of a boot. */
  stall: 40,
  /** A check's program or file, where the check sets no `timeout`. */
  check: 30,
  /** A program that the API runs. */
  exec: 60,
  /** An HTTP request, and the wait for `ready`. */
  request: 10,
  /** The wait for a `ready` that should stay silent, which is spent in full. */
  unready: 2,
  /** One answer of the health endpoint. */
  health: 5,
};

/** The end of one of these is a failure, so they also grow with `--timeout`. */
const LIMIT_SECONDS = {
  /** For a guest that cannot be reached to come back. */
  outage: 30,
  /** A question's round trip, beyond the work that it declares. */
  answer: 120,
  /** Fetching one file. */
  file: 20,
  /** One of the guest's own programs, such as systemctl. */
  tool: 15,
  /** For a login to get through. */
  login: 45,
  /** For a login that is turned down to be let in. */
  refusal: 10,
  /** A call to a backend, which may queue behind a stranger's. */
  call: 120,
  /** Multipass gives a guest five minutes of it. */
  shutdown: 330,
  /** Starting a guest, and a boot of our own. */
  boot: 600,
  /** Downloading or copying an image, or one step of its build. */
  image: 3600,
};

export type Wait = keyof typeof PATIENCE_SECONDS | keyof typeof LIMIT_SECONDS;

const QUICK_ANSWER_MS = 1000;
const ANSWERS_KEPT = 8;
const MAX_FACTOR = 20;
const LONGEST_PAUSE_MS = 10_000;

/** How long to wait for one guest. */
export class Pace {
  #answersMs: number[] = [];

  /** `timeoutMs` is what the boot under test may take. */
  constructor(readonly timeoutMs = DEFAULT_TIMEOUT_MS) {}

  /** Notes how long the guest took to begin an answer. */
  heard(afterMs: number): void {
    this.#answersMs = [...this.#answersMs, afterMs].slice(-ANSWERS_KEPT);
  }

  /** How many times slower than a quick guest this one has lately been. */
  get slowness(): number {
    return factor(Math.max(...this.#answersMs) / QUICK_ANSWER_MS);
  }

  /** How many times longer than usual the boot may take. */
  get stretch(): number {
    return factor(this.timeoutMs / DEFAULT_TIMEOUT_MS);
  }

  ms(wait: Wait): number {
    const stretch = wait in LIMIT_SECONDS ? this.stretch : 1;
    return Math.round(1000 * { ...PATIENCE_SECONDS, ...LIMIT_SECONDS }[wait] * Math.max(stretch, this.slowness));
  }

  seconds(wait: Wait): number {
    return this.ms(wait) / 1000;
  }
}

/** The pause before a guest is asked again. It grows, since each question takes a slow host's processor from the boot. */
export function pauseMs(unreachableForMs: number, leastMs: number): number {
  return Math.max(leastMs, Math.min(unreachableForMs / 10, LONGEST_PAUSE_MS));
}

function factor(ratio: number): number {
  return Math.min(Math.max(1, ratio), MAX_FACTOR);
}
