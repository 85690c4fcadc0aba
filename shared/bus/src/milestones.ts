import { subjects, type TaskEvent, type TaskState } from '@opav/protocol';
import type { Service } from './service.ts';
import { sleep } from './sleep.ts';

const ROUTINE = new Set<TaskEvent['type']>([
  'model.reserved',
  'model.replied',
  'step.supplied',
  'action.started',
  'action.finished',
]);

/** How long a milestone goes unnoticed if its writer dies before telling of it. */
const REST_MS = 1000;

/**
 * Whether an event concerns more than the planner and the executor. Waking the other three services for each event of
 * each step would take a quarter of a step's processor time, so its writer tells them of milestones alone.
 */
export function isMilestone(before: TaskState, event: TaskEvent): boolean {
  if (!ROUTINE.has(event.type)) return true;
  // The first change starts the baseline, and money spent on the model shortens the time that is paid for.
  if (event.type === 'action.finished') return before.packs.length === 0 && event.checkpoint !== undefined;
  return event.type === 'model.replied' && Boolean(before.submitted?.terms.sandboxUsdPerHour);
}

/** Returns a way to wait for any task's next milestone. It ends at once if there has been one since the last wait. */
export function restUntilMilestone({ bus, signal }: Service): () => Promise<void> {
  let heard = new AbortController();
  const subscription = bus.nats.subscribe(subjects.milestones('*'), { callback: () => heard.abort() });
  signal.addEventListener('abort', () => {
    subscription.unsubscribe();
    heard.abort();
  });
  return async () => {
    await sleep(REST_MS, heard.signal);
    if (!signal.aborted) heard = new AbortController();
  };
}
