import { once } from 'node:events';
import { constants, setPriority } from 'node:os';
import { announceWatchdog, holdTasks, type Service } from '@opav/bus';
import { connectSandboxes } from '@opav/sandbox';
import { removeLeftovers, sweepAbandoned } from './abandoned.ts';
import { Patrol } from './patrol.ts';
import { reportKill } from './report.ts';
import { watchTaskLimits } from './task-limits.ts';

const INDEX_EVERY_MS = 5000;

/** Kills are to be on time when the sandboxes keep every core busy. */
function goFirst(): void {
  try {
    setPriority(constants.priority.PRIORITY_HIGH);
  } catch {
    // Only root may.
  }
}

export async function start(service: Service): Promise<void> {
  goFirst();
  const { bus, logger, env, signal } = service;
  const { driver, scope } = await connectSandboxes(env, bus.installation);
  const patrol = new Patrol(
    { driver, logger, onKill: (task, kill) => service.defer(reportKill(service, task, kill)) },
    bus.installation,
  );
  await patrol.round();

  // A watchdog that cannot see its backend falls silent, so that no new action starts on its word.
  let announcing: AbortController | undefined;
  function vouch(sighted: boolean): void {
    if (sighted === Boolean(announcing)) return;
    announcing?.abort();
    announcing = sighted ? new AbortController() : undefined;
    if (announcing) announceWatchdog(bus, scope, announcing.signal);
  }
  service.defer(patrol.run(signal, vouch).finally(() => vouch(false)));

  const held = new Set<string>();
  service.defer(sweepAbandoned(service, patrol, held));
  await holdTasks(service, {}, async (log, stint) => {
    held.add(log.id);
    // As the least busy holder, the watchdog also keeps lists current.
    using _indexing = setInterval(() => bus.index.put(log).catch(() => {}), INDEX_EVERY_MS);
    try {
      await watchTaskLimits(log, stint);
      if (!stint.aborted) await once(stint, 'abort');
    } finally {
      held.delete(log.id);
      if (log.state.ended) service.defer(removeLeftovers(patrol, log.id, signal));
    }
  });
}
