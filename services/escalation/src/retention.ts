import { type Bus, buckets, type Service, sleep, Table } from '@opav/bus';
import { hasEnded, readSettings } from '@opav/protocol';
import * as z from 'zod';

const HOUR_MS = 3_600_000;
/** A laptop's stack may live for seconds only, so the first look comes soon, though not during start-up. */
const FIRST_LOOK_MS = 3000;

/** Drops the history of tasks that ended before `before`. Each keeps its last event, so its id stays taken. */
export async function expireTasks(bus: Bus, before: number, signal: AbortSignal): Promise<number> {
  const old = (await bus.index.list()).filter((task) => hasEnded(task) && Date.parse(task.updatedAt ?? '') < before);
  if (old.length > 0) await bus.blobs.deleteOf(new Set(old.map(({ id }) => id)));
  for (const { id } of old) {
    signal.throwIfAborted();
    await Promise.all([bus.logs.expire(id), bus.repos.forget(id)]);
    // Last, so that a sweep which is cut short finds the task again.
    await bus.index.remove(id);
  }
  return old.length;
}

/** One replica sweeps each hour. */
export function keepRetention({ bus, env, logger, signal }: Service): void {
  const days = readSettings({ OPAV_RETENTION_DAYS: z.coerce.number().positive().default(30) }, env).OPAV_RETENTION_DAYS;
  const turns = new Table<{ at: number }>(bus, buckets.internal);
  async function sweep() {
    const at = Date.now();
    if (!(await turns.update('sweep', (last) => (last && at - last.at < HOUR_MS ? undefined : { at })))) return;
    const tasks = await expireTasks(bus, at - days * 24 * HOUR_MS, signal);
    if (tasks > 0) logger.info({ tasks }, 'expired old tasks');
  }
  async function run() {
    for (let wait = FIRST_LOOK_MS; await sleep(wait, signal); wait = HOUR_MS / 6) {
      await sweep().catch((error) => signal.aborted || logger.error({ err: error }, 'old tasks were not expired'));
    }
  }
  void run();
}
