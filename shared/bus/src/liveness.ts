import { EventEmitter, once } from 'node:events';
import { subjects } from '@opav/protocol';
import type { Bus } from './bus.ts';

const BEAT_MS = 500;
/** A watchdog that has been silent for this long counts as gone. */
const SILENCE_MS = 2000;

/** Tells the other services that a watchdog guards the sandbox backend `scope`, until `signal` aborts. */
export function announceWatchdog({ nats, closed }: Bus, scope: string, signal: AbortSignal): void {
  const beat = () => closed.aborted || nats.publish(subjects.watchdog(scope, 'alive'));
  const pings = nats.subscribe(subjects.watchdog(scope, 'ping'), { callback: () => void beat() });
  const timer = setInterval(beat, BEAT_MS);
  beat();
  signal.addEventListener('abort', () => {
    clearInterval(timer);
    pings.unsubscribe();
  });
}

class Pulse extends EventEmitter {
  heardAt = Number.NEGATIVE_INFINITY;
}

const pulses = new WeakMap<Bus, Map<string, Pulse>>();

/** Returns at once while a watchdog guards `scope`, and otherwise waits for one. */
export async function watchdogAlive(bus: Bus, scope: string, signal: AbortSignal): Promise<void> {
  const pulse = pulses.getOrInsertComputed(bus, () => new Map()).getOrInsertComputed(scope, () => listen(bus, scope));
  if (performance.now() - pulse.heardAt < SILENCE_MS) return;
  bus.nats.publish(subjects.watchdog(scope, 'ping'));
  await once(pulse, 'beat', { signal });
}

function listen(bus: Bus, scope: string): Pulse {
  const pulse = new Pulse().setMaxListeners(0);
  bus.nats.subscribe(subjects.watchdog(scope, 'alive'), {
    callback() {
      pulse.heardAt = performance.now();
      pulse.emit('beat');
    },
  });
  return pulse;
}
