import { backOffMs, type Service, sleep } from '@opav/bus';
import type { Kill } from './process-limit.ts';

/** Writes a kill into its task's log, however long NATS takes to answer. */
export async function reportKill({ bus, logger, signal }: Service, task: string, kill: Kill): Promise<void> {
  logger.info({ task, ...kill }, 'killed a command at the process limit');
  for (let failures = 0; !bus.closed.aborted; failures++) {
    try {
      using log = await bus.follow(task);
      const isKnown = () =>
        log.events.some(
          (event) => event.type === kill.type && event.sandbox === kill.sandbox && event.commandId === kill.commandId,
        );
      await log.append((state) => state.submitted !== undefined && !isKnown() && kill);
      return;
    } catch (err) {
      logger.warn({ err, task }, 'could not report a kill');
      if (signal.aborted) return;
      await sleep(backOffMs(failures), signal);
    }
  }
}
