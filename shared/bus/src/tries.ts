import { OpavError, Setback } from '@opav/protocol';

/** A task that one service has taken up this often without progress would crash it for ever. */
export const MAX_STALLS = 10;
const SETBACK_TRIES = 4;
/** Longer than any wait between two tries. */
const RECALL_SETBACK_MS = 120_000;
/** Git does not always name the cause. */
const FULL_DISK = /No space left|quota exceeded|Out of diskspace|(unable to|couldn't) write/i;

/** How many tries a task gets in all, when this failure has ended its latest. */
export type TriesFor = (task: string, failure: unknown) => number;

/** One for each replica. It remembers recent setbacks, because the log counts tries but not what ended them. */
export function allowTries(): TriesFor {
  const setbacks = new Set<string>();
  return (task, failure) => {
    // Whichever program met the full disk, room may come back as other tasks end.
    if (!(failure instanceof OpavError) || FULL_DISK.test(failure.message)) return MAX_STALLS;
    if (!(failure instanceof Setback)) return 0;
    if (setbacks.has(task)) return SETBACK_TRIES;
    setbacks.add(task);
    setTimeout(() => setbacks.delete(task), RECALL_SETBACK_MS).unref();
    return MAX_STALLS;
  };
}
