import { LONGEST_WAIT_MS, type TaskLog } from '@opav/bus';
import {
  allowance,
  type Concern,
  duration,
  secondsLeft,
  spentUsd,
  submission,
  type TaskState,
  usdLeft,
} from '@opav/protocol';

/** Running time until the sandbox's hourly price has used up what is left of the cost limit. */
function affordableSeconds(state: TaskState, now: number): number {
  const { sandboxUsdPerHour } = submission(state).terms;
  return sandboxUsdPerHour > 0 ? (usdLeft(state, now) / sandboxUsdPerHour) * 3600 : Number.POSITIVE_INFINITY;
}

/** The limit that running time has reached, if any. */
function limitReached(state: TaskState, now: number): Concern | undefined {
  const { limits } = submission(state).terms;
  const progress = { steps: state.steps, spentUsd: Number(spentUsd(state, now).toFixed(4)) };
  if (secondsLeft(state, now) <= 0) {
    const limitSeconds = allowance(state, 'taskSeconds');
    const summary = `The task has run for ${duration(limitSeconds)}, its limit; approving grants ${duration(limits.taskSeconds)} more.`;
    return { trigger: 'time_limit', summary, details: { limitSeconds, ...progress }, covers: [], limit: 'taskSeconds' };
  }
  if (affordableSeconds(state, now) > 0) return undefined;
  const limitUsd = allowance(state, 'costUsd');
  const summary = `Sandbox time has brought the task to its limit of $${limitUsd}; approving grants $${limits.costUsd} more.`;
  return { trigger: 'cost', summary, details: { limitUsd, ...progress }, covers: [], limit: 'costUsd' };
}

/** Pauses a task when it runs out of time, or of the money that pays for its time. */
export async function watchTaskLimits(log: TaskLog, signal: AbortSignal): Promise<void> {
  for (;;) {
    // A delivery that has begun is not interrupted.
    const state = await log.until((state) => !state.delivery && state.clock.since !== undefined && state, signal);
    const now = Date.now();
    const concern = limitReached(state, now);
    if (concern && (await log.raise(concern))) return;
    if (concern) continue;

    const leftMs = Math.min(secondsLeft(state, now), affordableSeconds(state, now)) * 1000;
    const wake = new AbortController();
    using _timer = setTimeout(() => wake.abort(), Math.min(leftMs, LONGEST_WAIT_MS));
    const isPriced = submission(state).terms.sandboxUsdPerHour > 0;
    const moved = (next: TaskState) => next.clock !== state.clock || (isPriced && next.modelUsd !== state.modelUsd);
    await log.until(moved, AbortSignal.any([signal, wake.signal])).catch((error) => {
      if (!wake.signal.aborted) throw error;
    });
  }
}
