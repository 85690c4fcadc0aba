import type { TaskState, Worker } from '@opav/protocol';

/** Whether the task cannot go on without this service. */
export function hasTurn(worker: Worker, state: TaskState): boolean {
  if (worker !== 'executor') return isMidStep(worker, state);
  return !state.prepared || (state.pending.length > 0 && !state.verifying);
}

/** Whether stopping now would throw away a running command, a paid model call or a verification. */
export function isMidStep(worker: Worker, state: TaskState): boolean {
  switch (worker) {
    case 'executor':
      return state.started && !state.verifying;
    case 'planner':
      return Boolean(state.prepared) && state.pending.length === 0;
    case 'verifier':
      return Boolean(state.verifying);
    case 'watchdog':
      return false;
  }
}
