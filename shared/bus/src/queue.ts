import { addAbortListener } from 'node:events';
import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import { AckPolicy, DeliverPolicy, type JsMsg } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import { persist } from './persist.ts';
import type { Service } from './service.ts';

/** A message whose holder has been silent for this long goes to another replica. */
const LEASE_MS = 5000;
const RENEW_MS = 1000;
/** Well inside the lease, so that a frozen replica has no pull open when its messages come round again. */
const PULL_MS = 2000;
const MAX_BATCH = 256;

export interface Queue {
  stream: string;
  /** Replicas that use the same name share the messages. */
  name: string;
  filter?: string;
  headersOnly?: boolean;
  /** Pass over what the stream held before this queue was first opened. */
  onlyNew?: boolean;
  /** How many messages this replica works on at once. The rest wait in the stream. */
  slots?: number;
  /** With this, messages are taken in batches, and it is awaited whenever none is left. */
  rest?: () => Promise<void>;
}

/** `done`; `theirs` when another replica has the message now; or a time after which to offer it again. */
export type Handled = 'done' | 'theirs' | { retryInMs: number };

export const backOffMs = (attempts: number) => Math.min(30_000, 250 * 2 ** attempts);

/**
 * Handles each message of a queue at least once, for as long as each takes, until the service stops.
 * A message whose handler throws comes back later. Returns once the queue is open.
 */
export async function consume(service: Service, queue: Queue, handle: (message: JsMsg) => Promise<Handled>) {
  const { bus, logger, signal } = service;
  const config = {
    durable_name: queue.name,
    filter_subject: queue.filter,
    headers_only: queue.headersOnly,
    deliver_policy: queue.onlyNew ? DeliverPolicy.New : DeliverPolicy.All,
    ack_policy: AckPolicy.Explicit,
    ack_wait: nanos(LEASE_MS),
    max_ack_pending: -1,
  };
  const info = await persist(() => bus.manager.consumers.add(queue.stream, config), signal);
  const consumer = bus.jetstream.consumers.getConsumerFromInfo(info);
  const held = new Map<number, JsMsg>();
  let freed = Promise.withResolvers<void>();
  let turn: Promise<unknown> | undefined;

  async function work(message: JsMsg) {
    const handled = await handle(message).catch((error): Handled => {
      logger.error({ err: error, subject: message.subject }, 'a message failed, and will be tried again');
      return { retryInMs: backOffMs(message.info.deliveryCount) };
    });
    // The answers of one turn leave in one write.
    turn ??= nextTurn().then(() => (turn = undefined));
    await turn;
    const latest = held.get(message.seq);
    held.delete(message.seq);
    freed.resolve();
    if (handled === 'done') latest?.ack();
    else if (handled !== 'theirs') latest?.nak(handled.retryInMs);
  }

  function take(message: JsMsg) {
    // After a freeze or a partition, a message that we still work on may be offered to us again.
    const known = held.has(message.seq);
    if (signal.aborted && !known) return message.nak();
    held.set(message.seq, message);
    if (!known) service.defer(work(message));
  }

  /** How many messages stood behind the last one taken. */
  let waiting = 0;

  async function pull(room: number) {
    const wanted = queue.rest ? Math.min(room, waiting || 1) : room;
    const messages = await consumer.fetch({ max_messages: Math.min(wanted, MAX_BATCH), expires: PULL_MS });
    let last: JsMsg | undefined;
    const stop = () => messages.stop();
    {
      using _onAbort = addAbortListener(signal, stop);
      // After a reconnection the client may never notice that a pull has expired.
      using _overdue = setTimeout(stop, 2 * PULL_MS);
      for await (last of messages) take(last);
    }
    waiting = last?.info.pending ?? 0;
    if (last && waiting === 0) await queue.rest?.();
  }

  async function run() {
    const renewing = setInterval(() => {
      if (!bus.closed.aborted) for (const message of held.values()) message.working();
    }, RENEW_MS);
    while (!signal.aborted || held.size > 0) {
      freed = Promise.withResolvers();
      const room = signal.aborted ? 0 : (queue.slots ?? Number.POSITIVE_INFINITY) - held.size;
      // A pull fails while NATS is away or between leaders.
      await (room > 0 ? pull(room).catch(() => delay(RENEW_MS / 4)) : freed.promise);
    }
    clearInterval(renewing);
  }

  service.defer(run());
}
