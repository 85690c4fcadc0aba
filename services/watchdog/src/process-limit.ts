import { type Logger, sleep } from '@opav/bus';
import type { EventDraft } from '@opav/protocol';
import { type Driver, killUntilGone, type Listed, type ProcessEntry } from '@opav/sandbox';

const CONFIRM_WITHIN_MS = 700;
const RETRY_MS = 1000;
const MAX_FAILED_LOOKS = 5;

export type Kill = Extract<EventDraft, { type: 'process.killed' }>;

export interface Post {
  driver: Driver;
  logger: Logger;
  onKill(task: string, kill: Kill): void;
}

/**
 * Holds one sandbox to its process limit until `signal` aborts. What starts after a look cannot be overdue before a
 * whole limit has passed, so it sleeps until then or until the oldest process is due, and costs nothing in between.
 */
export async function guardProcesses(post: Post, sandbox: Listed, signal: AbortSignal): Promise<void> {
  const { driver, logger } = post;
  const limit = sandbox.labels.processSeconds;
  for (let failures = 0; !signal.aborted;) {
    try {
      // What cannot be watched must not run.
      if (failures >= MAX_FAILED_LOOKS) await driver.destroy(sandbox.id);
      const lookedAt = performance.now();
      const processes = await driver.processes(sandbox.id);
      const overdue = processes.filter(({ ageSeconds }) => ageSeconds >= limit);
      if (overdue.length > 0) await killCommands(post, sandbox, overdue);
      failures = 0;
      const oldest = processes.reduce(
        (age, { ageSeconds }) => (ageSeconds < limit ? Math.max(age, ageSeconds) : age),
        0,
      );
      await sleep(lookedAt + (limit - oldest) * 1000 - performance.now(), signal);
    } catch (err) {
      logger.warn({ err, sandbox: sandbox.id, failures: ++failures }, 'could not look into a sandbox');
      await sleep(RETRY_MS, signal);
    }
  }
}

async function killCommands({ driver, onKill }: Post, { id, labels }: Listed, overdue: ProcessEntry[]): Promise<void> {
  const commands = Map.groupBy(overdue, ({ commandId }) => commandId);
  const killedAt = new Date().toISOString();
  let known: ProcessEntry[] | undefined = overdue;
  async function doomed(): Promise<ProcessEntry[]> {
    const found = known ?? (await driver.processes(id));
    known = undefined;
    return found.filter(({ commandId }) => commands.has(commandId));
  }
  const gone = await killUntilGone(doomed, (pids) => driver.kill(id, pids), CONFIRM_WITHIN_MS).catch(() => false);
  if (!gone) await driver.destroy(id);

  for (const [commandId, processes] of commands) {
    onKill(labels.task, {
      type: 'process.killed',
      sandbox: id,
      commandId,
      limitSeconds: labels.processSeconds,
      ageSeconds: processes[0]?.ageSeconds ?? labels.processSeconds,
      processes: processes.length,
      killedAt,
      sandboxDestroyed: !gone,
    });
  }
}
