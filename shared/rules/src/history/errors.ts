import { digest, type Trace } from '@opav/protocol';
import { listSome } from '../text.ts';

/** Bounds both the errors that are followed and the changes that make up one attempt. */
const MOST_KEPT = 20;

interface Followed {
  /** What was tried against the error, by a digest of it. */
  attempts: Map<string, string>;
  /** The actions that have shown it. If one of them succeeds, it is gone. */
  shownBy: Set<string>;
  /** What has been changed since it was last seen. */
  since: Trace[];
}

/** The errors that a task has met and not yet got rid of. */
export class ErrorHistory {
  readonly #errors = new Map<string, Followed>();

  /** The distinct attempts that the error in `trace` has outlasted, `trace` included. */
  attemptsAgainst(trace: Trace): Map<string, string> {
    const error = this.#errors.get(trace.error?.id ?? '');
    const attempts = new Map(error?.attempts);
    if (!error || (error.since.length === 0 && error.shownBy.has(trace.action))) return attempts;
    const steps = [...error.since, trace];
    const labels = steps.map(({ label }) => label);
    return attempts.set(digest(steps.map(({ action }) => action).join()), listSome(labels));
  }

  note(trace: Trace, succeeded: boolean): void {
    const attempts = this.attemptsAgainst(trace);
    for (const [id, error] of this.#errors) {
      if (succeeded && !trace.error && error.shownBy.has(trace.action)) this.#errors.delete(id);
      else if (trace.effect !== 'none') error.since = [...error.since.slice(1 - MOST_KEPT), trace];
    }
    if (!trace.error) return;
    const shownBy = this.#errors.get(trace.error.id)?.shownBy ?? new Set();
    this.#errors.delete(trace.error.id);
    this.#errors.set(trace.error.id, { attempts, shownBy: shownBy.add(trace.action), since: [] });
    const [oldest = ''] = this.#errors.keys();
    if (this.#errors.size > MOST_KEPT) this.#errors.delete(oldest);
  }

  forget(): void {
    this.#errors.clear();
  }
}
