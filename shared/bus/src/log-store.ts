import type { MsgHdrs } from '@nats-io/transport-node';
import { headers, type Subscription } from '@nats-io/transport-node';
import { parseEvent, subjects, type TaskEvent } from '@opav/protocol';
import type { Blobs } from './blobs.ts';
import type { Link } from './link.ts';
import { persist, unlessOvertaken } from './persist.ts';
import { streams } from './streams.ts';

/** Lets a consumer of headers alone pass over most events. */
export const TYPE_HEADER = 'Opav-Type';
/** The stream sequence of the task's event before this one. It reveals gaps, and chains the log backward. */
const PREVIOUS_HEADER = 'Opav-Previous';
/** How many events of the task came before this one. It is only a hint at the quickest way to read them. */
const POSITION_HEADER = 'Opav-Position';
/** The stream sets it on what it republishes. */
const SEQUENCE_HEADER = 'Nats-Sequence';

/** A larger event goes to the object store, and the log holds its stamp and the blob's name. */
const MAX_INLINE_BYTES = 950_000;
/** Up to this many events are cheaper to get one by one than through a consumer. */
const WALK_LIMIT = 12;

export type Feed = 'events' | 'milestones';

export interface Entry {
  seq: number;
  previous: number;
  event: TaskEvent;
}

/** A place in a task's log: the stream sequence of an event, or 0 for the start, and how many events lead up to there. */
export interface Place {
  seq: number;
  count?: number;
}

interface Stored {
  seq: number;
  previous: number;
  body: { spilled?: string };
}

const stored = (seq: number, head: MsgHdrs | undefined, body: Stored['body']): Stored => ({
  seq,
  previous: Number(head?.get(PREVIOUS_HEADER)),
  body,
});

/** Tasks' logs as JetStream keeps them. */
export class LogStore {
  readonly #link: Link;
  readonly #blobs: Blobs;

  constructor(link: Link, blobs: Blobs) {
    this.#link = link;
    this.#blobs = blobs;
  }

  /** Returns the event's sequence, or undefined if the task's last event is no longer the one at `after`. */
  async append(task: string, event: TaskEvent, after: Place, isMilestone: boolean): Promise<number | undefined> {
    const previous = after.seq;
    let payload = Buffer.from(JSON.stringify(event));
    if (payload.length > MAX_INLINE_BYTES) {
      const { type, v, at, writer } = event;
      payload = Buffer.from(JSON.stringify({ type, v, at, writer, spilled: await this.#blobs.put(task, payload) }));
    }
    const head = headers();
    head.set(TYPE_HEADER, event.type);
    head.set(PREVIOUS_HEADER, String(previous));
    if (after.count) head.set(POSITION_HEADER, String(after.count));
    const options = { headers: head, expect: { lastSubjectSequence: previous } };
    const publish = () => unlessOvertaken(this.#link.jetstream.publish(subjects.log(task), payload, options));
    // Nearly every first try succeeds, and it has a time limit of its own.
    const seq = (await publish().catch(() => persist(publish, this.#link.closed)))?.seq;
    if (seq !== undefined && isMilestone) {
      const told = headers();
      told.set(SEQUENCE_HEADER, String(seq));
      told.set(PREVIOUS_HEADER, String(previous));
      this.#link.nats.publish(subjects.milestones(task), payload, { headers: told });
    }
    return seq;
  }

  /** The task's events after a place, in order. */
  async read(task: string, after: Place): Promise<Entry[]> {
    const messages = await persist(() => this.#readStored(task, after), this.#link.closed);
    return Promise.all(
      messages.map(async ({ seq, previous, body }) => ({ seq, previous, event: await this.#inflate(body) })),
    );
  }

  /**
   * Hears of new events, or of milestones alone, which is quick but may miss some.
   * The listener gets undefined for one that has to be read from the store.
   */
  listen(task: string, feed: Feed, listener: (entry: Entry | undefined) => void): Subscription {
    return this.#link.nats.subscribe(subjects[feed](task), {
      callback(_, message) {
        let entry: Entry | undefined;
        try {
          const seq = Number(message.headers?.get(SEQUENCE_HEADER));
          const { previous, body } = stored(seq, message.headers, message.json());
          if (seq > 0 && !body.spilled) entry = { seq, previous, event: parseEvent(body) };
        } catch {
          // Anyone may publish here. If this came from the stream, reading it there reports the fault.
        }
        listener(entry);
      },
    });
  }

  /** Drops a task's history but for its last event, which keeps its id taken. */
  async expire(task: string): Promise<void> {
    await this.#link.manager.streams.purge(streams.log, { filter: subjects.log(task), keep: 1 });
  }

  async #inflate(body: Stored['body']): Promise<TaskEvent> {
    if (!body.spilled) return parseEvent(body);
    return parseEvent(JSON.parse(new TextDecoder().decode(await this.#blobs.get(body.spilled))));
  }

  async #readStored(task: string, { seq: after, count = Infinity }: Place): Promise<Stored[]> {
    const { streams: api } = this.#link.manager;
    const tail: Stored[] = [];
    let message = await api.getMessage(streams.log, { last_by_subj: subjects.log(task) });
    while (message && message.seq > after) {
      const isFar = tail.length === WALK_LIMIT || Number(message.header.get(POSITION_HEADER)) - count >= WALK_LIMIT;
      if (isFar && !this.#link.guest) return [...(await this.#consume(task, after, message.seq)), ...tail];
      const entry = stored(message.seq, message.header, message.json());
      tail.unshift(entry);
      message = entry.previous > after ? await api.getMessage(streams.log, { seq: entry.previous }) : null;
    }
    return tail;
  }

  async #consume(task: string, after: number, last: number): Promise<Stored[]> {
    const range = { filter_subjects: subjects.log(task), opt_start_seq: after + 1, inactive_threshold: 10_000 };
    const consumer = await this.#link.jetstream.consumers.get(streams.log, range);
    const found: Stored[] = [];
    try {
      const { num_pending } = await consumer.info(true);
      for await (const message of await consumer.fetch({ max_messages: num_pending, expires: 10_000 })) {
        found.push(stored(message.seq, message.headers, message.json()));
        if (message.seq >= last) break;
      }
    } finally {
      consumer.delete().catch(() => {});
    }
    if (found.at(-1)?.seq !== last) throw new Error(`The log of ${task} was cut short while it was being read`);
    return found;
  }
}
