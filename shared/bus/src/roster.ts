import { subjects } from '@opav/protocol';
import type { Bus } from './bus.ts';
import type { Service } from './service.ts';
import { sleep } from './sleep.ts';
import { buckets, streams, subjectsIn } from './streams.ts';
import { Table } from './table.ts';
import { isAhead, isCurrent, issueTicket, REISSUE_MS, readTicket, type StintId, ticketName } from './tickets.ts';

const PREFIX = 'stint.';

/**
 * The stints that have not been seen to end. It is kept apart from the work queue, so that a ticket which the queue
 * loses is missed, and apart from the list of tasks, so that looking costs nothing for those that have ended.
 */
export class Roster {
  readonly #bus: Bus;
  readonly #table: Table<object>;

  constructor(bus: Bus) {
    this.#bus = bus;
    this.#table = new Table(bus, buckets.internal);
  }

  add(stint: StintId): Promise<void> {
    return this.#table.put(PREFIX + ticketName(stint), {});
  }

  /** Asks the log about each stint that lacks an executor's ticket. Returns the tasks that needed a new one. */
  async call(signal: AbortSignal): Promise<string[]> {
    const bus = this.#bus;
    const keys = await this.#table.keys(`${PREFIX}>`);
    if (keys.length === 0) return [];
    const tickets = new Set(await subjectsIn(bus, streams.work, subjects.work('executor', '>')));
    const lost = [];
    for (const key of keys) {
      signal.throwIfAborted();
      const stint = readTicket(key);
      if (tickets.has(subjects.work('executor', ticketName(stint)))) continue;
      const { state } = await bus.read(stint.id);
      if (isCurrent(stint, state)) {
        await issueTicket(bus, 'executor', stint);
        lost.push(stint.id);
      } else if (!isAhead(stint, state)) await this.#table.remove(key);
    }
    return lost;
  }

  /** Calls the roll until the service stops. */
  async keep({ logger, signal }: Service): Promise<void> {
    while (await sleep(REISSUE_MS, signal)) {
      try {
        const tasks = await this.call(signal);
        if (tasks.length > 0) logger.warn({ tasks }, 'queued again tasks that the work queue lacked');
      } catch (err) {
        if (!signal.aborted) logger.error({ err }, 'could not look for lost tickets');
      }
    }
  }
}
