import { createHash } from 'node:crypto';
import { type Bus, buckets, Table } from '@opav/bus';
import { dollars, hasEnded, OpavError, statusOf } from '@opav/protocol';

interface Row {
  /** In UTC. */
  day: string;
  /** What the tasks that ended on that day have cost. */
  spentUsd: number;
  /** The cost limit of each task that has not been seen to end. */
  held: [task: string, usd: number][];
}

/** Less than this buys no model call. */
const LEAST_USD = 0.01;

/** Shares out a policy entry's daily spend. A task holds its whole limit until it ends, so the sum is never crossed. */
export class DailySpend {
  readonly #bus: Bus;
  readonly #table: Table<Row>;

  constructor(bus: Bus) {
    this.#bus = bus;
    this.#table = new Table(bus, buckets.internal);
  }

  /** Returns the task's cost limit: `wantedUsd`, or what is left if that is less. */
  async reserve({ repo, dailyUsd }: { repo: string; dailyUsd: number }, task: string, wantedUsd: number) {
    let granted = 0;
    await this.#table.update(`spend.${createHash('sha256').update(repo).digest('hex')}`, async (stored) => {
      const row = await this.#settle(stored);
      row.held = row.held.filter(([id]) => id !== task);
      const heldUsd = row.held.reduce((sum, [, usd]) => sum + usd, 0);
      granted = Math.min(wantedUsd, dailyUsd - row.spentUsd - heldUsd);
      if (granted < Math.min(wantedUsd, LEAST_USD)) {
        const use = `${dollars(row.spentUsd)} is spent and unfinished tasks hold ${dollars(heldUsd)}`;
        throw new OpavError(`The daily $${dailyUsd} for ${repo} is used up (${use}); submit later, under a new id`);
      }
      return { ...row, held: [...row.held, [task, granted]] };
    });
    return granted;
  }

  async #settle(stored: Row | undefined): Promise<Row> {
    const day = new Date().toISOString().slice(0, 10);
    const row: Row = { day, spentUsd: stored?.day === day ? stored.spentUsd : 0, held: [] };
    const settling = (stored?.held ?? []).map(async ([task, usd]) => {
      const status = await this.#statusOf(task);
      if (!hasEnded(status)) row.held.push([task, status.limits?.costUsd ?? usd]);
      else if (status.updatedAt?.startsWith(day)) row.spentUsd += status.costUsd;
    });
    await Promise.all(settling);
    return row;
  }

  /** A task that the index lacks is either brand new or expired, and then its log is short. */
  async #statusOf(task: string) {
    return (await this.#bus.index.get(task)) ?? statusOf((await this.#bus.read(task)).state, Date.now());
  }
}
