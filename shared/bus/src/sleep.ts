import { setTimeout as delay } from 'node:timers/promises';

/** Node takes a delay past 32 bits for none. Whoever waits longer looks again after this. */
export const LONGEST_WAIT_MS = 3600_000;

/** Waits until something falls due, or `signal` aborts. Returns whether it was the first. */
export function sleep(ms: number, signal: AbortSignal): Promise<boolean> {
  return delay(Math.min(Math.max(ms, 1), LONGEST_WAIT_MS), true, { signal }).catch(() => false);
}
