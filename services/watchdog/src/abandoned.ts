import { type Service, sleep } from '@opav/bus';
import type { Patrol } from './patrol.ts';

const SWEEP_MS = 15_000;
/** Longer than a round, so that the patrol's list no longer has what the owners have removed. */
const OWNERS_FIRST_MS = 1000;

function removeSandboxesOf(patrol: Patrol, task: string): void {
  for (const sandbox of patrol.sandboxes) {
    if (sandbox.labels.task === task) patrol.remove(sandbox, 'its task has ended');
  }
}

/** Removes what the executor and the verifier have left of a task that has just ended. */
export async function removeLeftovers(patrol: Patrol, task: string, signal: AbortSignal): Promise<void> {
  await sleep(OWNERS_FIRST_MS, signal);
  if (!signal.aborted) removeSandboxesOf(patrol, task);
}

/** Removes the sandboxes of tasks that ended while this watchdog was not looking. `held` tasks are running. */
export async function sweepAbandoned({ bus, logger, signal }: Service, patrol: Patrol, held: Set<string>) {
  while (!signal.aborted) {
    const tasks = new Set(patrol.sandboxes.map(({ labels }) => labels.task)).difference(held);
    for (const task of tasks) {
      try {
        const { state } = await bus.read(task);
        if (state.ended) removeSandboxesOf(patrol, task);
      } catch (err) {
        logger.warn({ err, task }, 'could not learn whether a task has ended');
      }
    }
    await sleep(SWEEP_MS, signal);
  }
}
