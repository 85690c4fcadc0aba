import { randomUUID } from 'node:crypto';
import { channel } from 'node:diagnostics_channel';
import { EventEmitter } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import {
  type Concern,
  EVENT_VERSION,
  type EventDraft,
  escalationId,
  initialState,
  isActive,
  parseEvent,
  step,
  type TaskEvent,
  type TaskState,
} from '@opav/protocol';
import type { Blobs } from './blobs.ts';
import { boundDetails } from './details.ts';
import type { Entry, Feed, LogStore } from './log-store.ts';
import { isMilestone } from './milestones.ts';

/** A quiet log is read again this often, in case its latest events were missed. */
const RECHECK_MS = 3000;

/** Tells of each `{log, event}` that this process has appended. It costs nothing while nobody listens. */
export const appended = channel('opav:appended');

type Nothing = undefined | false;

/** A live view of one task's log, and the way to add to it. */
export class TaskLog implements Disposable {
  readonly id: string;
  /** Stamped on what this view appends. */
  readonly writer = randomUUID().slice(0, 13);
  /** Called before every attempt to append. It throws to forbid it. */
  fence: (state: TaskState) => void = () => {};

  readonly #store: LogStore;
  readonly #blobs: Blobs;
  readonly #feed: Feed;
  readonly #events: TaskEvent[] = [];
  readonly #news = new EventEmitter<{ event: [TaskEvent] }>().setMaxListeners(0);
  readonly #closing = new AbortController();
  readonly #recheck: NodeJS.Timeout;
  #state: TaskState;
  #seq = 0;
  #writing: Promise<unknown> = Promise.resolve();
  /** The read under way, and the one that waits to follow it. */
  #reading: Promise<unknown> = Promise.resolve();
  #nextRead: Promise<void> | undefined;

  constructor(id: string, store: LogStore, blobs: Blobs, feed: Feed) {
    this.id = id;
    this.#feed = feed;
    this.#store = store;
    this.#blobs = blobs;
    this.#state = initialState(id);
    const stopListening = this.#listen(feed);
    this.#recheck = setInterval(() => this.#reread(), RECHECK_MS);
    this.closed.addEventListener('abort', () => {
      stopListening();
      clearInterval(this.#recheck);
    });
  }

  get state(): TaskState {
    return this.#state;
  }

  get events(): readonly TaskEvent[] {
    return this.#events;
  }

  /** The stream sequence of the last event. */
  get seq(): number {
    return this.#seq;
  }

  /** Aborts when the view is disposed of, or can no longer read the log. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** Calls `listener` after each new event is folded in. Returns the way to stop. */
  on(listener: (event: TaskEvent) => void): () => void {
    this.#news.on('event', listener);
    return () => this.#news.off('event', listener);
  }

  /** Waits until `pick` finds something in the state, which it may do at once. */
  async until<T>(pick: (state: TaskState) => T | Nothing, signal?: AbortSignal): Promise<T> {
    for (;;) {
      signal?.throwIfAborted();
      const found = pick(this.#state);
      if (found !== undefined && found !== false) return found;
      this.closed.throwIfAborted();
      await this.#nextEvent(signal);
    }
  }

  /**
   * Appends by compare-and-set. Given a function, it asks again whenever the state has moved on meanwhile.
   * Returns false if the function gave nothing, or the task has ended.
   */
  append(draft: EventDraft | ((state: TaskState) => EventDraft | Nothing)): Promise<boolean> {
    const written = this.#writing.then(() => this.#write(typeof draft === 'function' ? draft : () => draft));
    this.#writing = written.catch(() => {});
    return written;
  }

  /** Pauses the task for a human. Returns false if it is paused already, being delivered, or over. */
  async raise({ trigger, summary, details, ...terms }: Concern): Promise<boolean> {
    const shown = await boundDetails(details, (whole) => this.#blobs.put(this.id, whole));
    return this.append((state) => {
      const id = escalationId(this.id, state.stint + 1);
      const escalation = { id, task: this.id, trigger, summary, details: shown, raisedAt: new Date().toISOString() };
      return isActive(state) && !state.delivery && { type: 'escalation.raised', escalation, ...terms };
    });
  }

  fail(reason: string): Promise<boolean> {
    return this.append({ type: 'task.ended', status: 'failed', reason });
  }

  /** Takes in every event that was stored before this call. */
  catchUp(): Promise<void> {
    this.#nextRead ??= this.#reading.then(async () => {
      this.#nextRead = undefined;
      for (const entry of await this.#store.read(this.id, { seq: this.#seq, count: this.#events.length }))
        this.#accept(entry);
    });
    this.#reading = this.#nextRead.catch(() => {});
    return this.#nextRead;
  }

  [Symbol.dispose](): void {
    this.#closing.abort(new Error(`The log of ${this.id} is closed`));
  }

  #listen(feed: Feed): () => void {
    const subscription = this.#store.listen(this.id, feed, (entry) => {
      if (entry?.previous === this.#seq) this.#accept(entry);
      else if (!entry || entry.seq > this.#seq) this.#reread();
    });
    return () => subscription.unsubscribe();
  }

  #reread(): void {
    this.catchUp().catch((error) => this.#closing.abort(error));
  }

  async #write(make: (state: TaskState) => EventDraft | Nothing): Promise<boolean> {
    // A view that lags behind a busy task would lose every race.
    using awake = new DisposableStack();
    if (this.#feed === 'milestones') awake.defer(this.#listen('events'));
    for (;;) {
      this.fence(this.#state);
      const draft = !this.#state.ended && make(this.#state);
      if (!draft) return false;
      const event = parseEvent({ ...draft, v: EVENT_VERSION, at: new Date().toISOString(), writer: this.writer });
      // What overtook us may be this very event, from an attempt whose acknowledgement was lost.
      const winner = await this.#contend(event);
      if (winner.writer === event.writer && winner.at === event.at && winner.type === event.type) {
        appended.publish({ log: this, event });
        return true;
      }
    }
  }

  /** Offers this same event as the log's next until the place is seen to be taken. Returns the event that took it. */
  async #contend(event: TaskEvent): Promise<TaskEvent> {
    const [previous, position, milestone] = [this.#seq, this.#events.length, isMilestone(this.#state, event)];
    for (;;) {
      const seq = await this.#store.append(this.id, event, { seq: previous, count: position }, milestone);
      if (seq !== undefined) this.#accept({ seq, previous, event });
      if (this.#events.length === position) await this.catchUp();
      const winner = this.#events[position];
      if (winner) return winner;
      // In a cluster, the write that overtook us may not be readable yet.
      await delay(10, undefined, { signal: this.closed });
    }
  }

  #accept({ seq, event }: Entry): void {
    if (seq <= this.#seq) return;
    this.#seq = seq;
    this.#events.push(event);
    this.#state = step(this.#state, event);
    if (!this.closed.aborted) this.#recheck.refresh();
    this.#news.emit('event', event);
  }

  /** Resolves at the next event or abort. */
  #nextEvent(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const signals = signal ? [signal, this.closed] : [this.closed];
      const wake = () => {
        stop();
        for (const each of signals) each.removeEventListener('abort', wake);
        resolve();
      };
      const stop = this.on(wake);
      for (const each of signals) each.addEventListener('abort', wake);
    });
  }
}
