import type { Readable, Writable } from 'node:stream';
import { Frame, Lane, type LaneListener } from './lane.ts';

const HEADER_BYTES = 9;
const MAX_FRAME_BYTES = 96 << 20;
const NOTHING = Buffer.alloc(0);

export interface WireListener {
  onMessage(message: unknown): void;
  /** Called once, with the cause if the peer broke the protocol. */
  onClose(violation?: unknown): void;
}

/** JSON messages and lanes, framed over the one byte channel that a driver provides. */
export class Wire {
  readonly #output: Writable;
  readonly #listener: WireListener;
  readonly #lanes = new Map<number, Lane>();
  readonly #unsent: Buffer[] = [];
  #chunks: Buffer[] = [];
  #buffered = 0;
  #needed = HEADER_BYTES;
  #closed = false;

  constructor(input: Readable, output: Writable, listener: WireListener) {
    this.#output = output;
    this.#listener = listener;
    input.on('data', (chunk: Buffer) => {
      try {
        this.#receive(chunk);
      } catch (violation) {
        this.close(violation);
      }
    });
    for (const event of ['end', 'close', 'error']) input.on(event, () => this.close());
    for (const event of ['close', 'error']) output.on(event, () => this.close());
    if (input.destroyed) process.nextTick(() => this.close());
  }

  send(message: unknown): void {
    this.#write(Frame.message, 0, Buffer.from(JSON.stringify(message)));
  }

  /** Both ends open a lane under one number: the first before it sends the message that names it. */
  lane(id: number, listener: LaneListener = {}): Lane {
    if (this.#lanes.has(id)) throw new Error(`lane ${id} is already open`);
    const send = (kind: number, payload?: Buffer) => this.#write(kind, id, payload);
    const lane = new Lane({ send, forget: () => this.#lanes.delete(id) }, listener);
    this.#lanes.set(id, lane);
    if (this.#closed) process.nextTick(() => lane.close());
    return lane;
  }

  get openLanes(): number {
    return this.#lanes.size;
  }

  close(violation?: unknown): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#listener.onClose(violation);
    for (const lane of this.#lanes.values()) lane.close();
  }

  #write(kind: number, lane: number, payload: Buffer = NOTHING): void {
    if (this.#closed) return;
    const header = Buffer.allocUnsafe(HEADER_BYTES);
    header.writeUInt8(kind, 0);
    header.writeUInt32BE(lane, 1);
    header.writeUInt32BE(payload.length, 5);
    if (this.#unsent.push(header, payload) === 2) process.nextTick(() => this.#flush());
  }

  /** The frames of one tick leave in one write, and wake the peer once. */
  #flush(): void {
    this.#output.write(Buffer.concat(this.#unsent.splice(0)));
  }

  #receive(chunk: Buffer): void {
    if (this.#closed) return;
    this.#chunks.push(chunk);
    this.#buffered += chunk.length;
    if (this.#buffered < this.#needed) return;
    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (;;) {
      this.#needed = HEADER_BYTES + (rest.length < HEADER_BYTES ? 0 : rest.readUInt32BE(5));
      if (this.#needed > MAX_FRAME_BYTES) throw new Error('a frame is too large');
      if (rest.length < this.#needed) break;
      const [kind, payload] = [rest.readUInt8(0), rest.subarray(HEADER_BYTES, this.#needed)];
      if (kind === Frame.message) this.#listener.onMessage(JSON.parse(payload.toString()));
      else this.#lanes.get(rest.readUInt32BE(1))?.receive(kind, payload);
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#buffered = rest.length;
  }
}
