import type { Duplex } from 'node:stream';
import { messageOf } from '@opav/protocol';
import { openConnection } from './connection.ts';
import type { Created } from './driver.ts';
import type { Lane, LaneListener } from './lane.ts';
import type { Input, Operation, Output } from './messages.ts';
import { fromRunnerSchema, outputSchemas } from './replies.ts';
import { SandboxLost } from './sandbox.ts';
import { Wire } from './wire.ts';

const PING_MS = 5000;
/** Counted in pings and not in time, so that this process having been frozen does not count against the runner. */
const MAX_MISSED_PINGS = 12;
const MAX_LANES = 1024;

/** The trusted end of the channel to a runner: requests, their replies, and the connections that come out. */
export class RunnerLink {
  readonly #wire: Wire;
  readonly #pending = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #lost = new AbortController();
  readonly #heartbeat = setInterval(() => this.#beat(), PING_MS).unref();
  readonly #onConnection: (lane: Duplex, port: number) => void;
  #requests = 0;
  #lanes = 0;
  #missedPings = 0;

  constructor({ channel, explainLoss }: Created, onConnection: (lane: Duplex, port: number) => void) {
    this.#onConnection = onConnection;
    this.#wire = new Wire(channel.stdout, channel.stdin, {
      onMessage: (message) => this.#receive(message),
      onClose: (violation) => {
        if (this.lost.aborted) return;
        if (violation) this.close(`its runner broke the protocol (${messageOf(violation).slice(0, 200)})`);
        else void explainLoss().then(this.close, (error) => this.close(messageOf(error)));
      },
    });
    this.lost.addEventListener('abort', channel.close);
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  async ask<Op extends Operation>(op: Op, input: Input<Op>): Promise<Output<Op>> {
    this.lost.throwIfAborted();
    const reply = Promise.withResolvers<unknown>();
    this.#pending.set(++this.#requests, reply);
    this.#wire.send({ request: this.#requests, op, input });
    const output = outputSchemas[op].safeParse(await reply.promise);
    if (output.success) return output.data as Output<Op>;
    this.close(`its runner gave a malformed reply to ${op}`);
    throw this.lost.reason;
  }

  /** Opens a lane under the next number. */
  lane(listener: LaneListener): { id: number; lane: Lane } {
    return { id: ++this.#lanes, lane: this.#wire.lane(this.#lanes, listener) };
  }

  /** The same, as a stream. */
  connection(): { id: number; stream: Duplex } {
    return { id: ++this.#lanes, stream: openConnection(this.#wire, this.#lanes) };
  }

  close = (cause: string): void => {
    if (this.lost.aborted) return;
    this.#lost.abort(new SandboxLost(`The sandbox is gone: ${cause}`));
    clearInterval(this.#heartbeat);
    this.#wire.close();
    for (const reply of this.#pending.values()) reply.reject(this.lost.reason);
    this.#pending.clear();
  };

  #receive(raw: unknown): void {
    this.#missedPings = 0;
    const message = fromRunnerSchema.parse(raw);
    if ('connection' in message) {
      const lane = openConnection(this.#wire, message.connection);
      if (this.#wire.openLanes > MAX_LANES) lane.destroy();
      else this.#onConnection(lane, message.port);
      return;
    }
    const reply = this.#pending.get(message.request);
    this.#pending.delete(message.request);
    if (message.error === undefined) reply?.resolve(message.output);
    else this.close(`its runner failed (${message.error.slice(0, 200)})`);
    reply?.reject(this.lost.reason);
  }

  #beat(): void {
    if (this.#pending.size === 0) return;
    if (++this.#missedPings > MAX_MISSED_PINGS) this.close('its runner stopped answering');
    else this.ask('ping', null).catch(() => {});
  }
}
