import type { ActionOf, Call, EventOf, TaskEvent } from '@opav/protocol';

/** The executor's own view of a task's log. Each event is read once. */
export class History {
  plan: ActionOf<'plan'> | undefined;
  /** The subjects of the commits made so far. */
  readonly commits: string[] = [];
  /** Files that are there on purpose: written with `edit`, or committed before the base moved. */
  readonly meant = new Set<string>();
  readonly straysListed = new Set<string>();
  readonly guidesShown = new Set<string>();
  readonly moves: EventOf<'base.moved'>[] = [];
  /** Whether a command has run, so that a new sandbox may lack what it installed or started. */
  hasRunCommands = false;
  /** The files whose last edit in the model's latest reply was not applied. */
  readonly failedEdits = new Set<string>();
  /** The executor that claimed the task before the present one. */
  previousHolder: string | undefined;
  #holder: string | undefined;
  #calls: readonly Call[] = [];
  #read = 0;
  #seenByModel = Number.POSITIVE_INFINITY;
  #toldAt = -1;

  /** Whether someone has told the task something since the model was last asked. */
  get hasUnreadMessage(): boolean {
    return this.#toldAt >= this.#seenByModel;
  }

  catchUp(events: readonly TaskEvent[]): this {
    for (; this.#read < events.length; this.#read++) this.#take(events[this.#read] as TaskEvent);
    return this;
  }

  #take(event: TaskEvent): void {
    switch (event.type) {
      case 'task.claimed':
        if (event.service === 'executor') [this.previousHolder, this.#holder] = [this.#holder, event.writer];
        break;
      case 'task.told':
        this.#toldAt = this.#read;
        break;
      case 'model.replied':
        this.#calls = event.calls;
        this.#seenByModel = event.seen;
        this.failedEdits.clear();
        break;
      case 'model.compacted':
        this.guidesShown.clear();
        break;
      case 'step.supplied':
        this.#calls = [event.call];
        break;
      case 'action.started':
        this.hasRunCommands = true;
        break;
      case 'base.moved':
        this.moves.push(event);
        for (const path of event.uncommitted) this.meant.add(path);
        break;
      case 'action.finished':
        this.#finished(event);
        break;
    }
  }

  #finished({ call, outcome, edit, commits = [], strays = [], guides = [] }: EventOf<'action.finished'>): void {
    const action = this.#calls.find(({ id }) => id === call)?.action;
    if (action?.action === 'plan' && outcome === 'ok') this.plan = action;
    if (action?.action === 'edit')
      this.failedEdits[outcome === 'refused' || outcome === 'failed' ? 'add' : 'delete'](action.file);
    if (edit) this.meant.add(edit.file);
    this.commits.push(...commits);
    for (const path of strays) this.straysListed.add(path);
    for (const path of guides) this.guidesShown.add(path);
  }
}
