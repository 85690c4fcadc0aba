import type { Action, ActionResult } from '@opav/protocol';
import { clip } from '@opav/rules';
import { recap } from '../prompts/compaction.ts';

const FAILURES_KEPT = 3;
const FAILURE_LENGTH = 1200;
const PLAN_LENGTH = 3000;

/** What must outlive any compaction, word for word: the plan, the open failures, and what people have said. */
export class Bearings {
  #plan: string | undefined;
  /** By command, oldest first. */
  readonly #failures = new Map<string, string>();
  #verdict: string | undefined;
  readonly #notes: string[] = [];

  /** Keeps a note whose turn is being dropped. */
  keep(note: string): void {
    this.#notes.push(note);
  }

  /** `said` is what people have said about the action. */
  record(action: Action, { outcome, observation }: ActionResult, said: string): void {
    if (action.action === 'plan' && outcome === 'ok')
      this.#plan = action.steps.map(({ action, purpose }, index) => `${index + 1}. ${action}: ${purpose}`).join('\n');
    if (action.action === 'finish') this.#verdict = `finish\n${clip(observation, 2 * FAILURE_LENGTH)}`;
    if (action.action === 'ask' || outcome === 'denied')
      this.keep(clip(`${JSON.stringify(action)}\n${observation}`, 2 * FAILURE_LENGTH));
    else if (said) this.keep(`${clip(JSON.stringify(action), FAILURE_LENGTH)}\n${said}`);
    if (action.action !== 'shell' || outcome === 'refused') return;

    this.#failures.delete(action.command);
    if (outcome !== 'failed') return;
    this.#failures.set(action.command, clip(`$ ${action.command}\n${observation}`, FAILURE_LENGTH));
    const [oldest = ''] = this.#failures.keys();
    if (this.#failures.size > FAILURES_KEPT) this.#failures.delete(oldest);
  }

  recap(summary: string): string {
    const failures = [...this.#failures.values(), ...(this.#verdict ? [this.#verdict] : [])];
    return recap({ summary, plan: this.#plan && clip(this.#plan, PLAN_LENGTH), failures, notes: this.#notes });
  }
}
