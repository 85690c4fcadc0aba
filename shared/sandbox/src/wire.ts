import { Duplex, type Readable, type Writable } from 'node:stream';

const Frame = { message: 0, data: 1, end: 2, credit: 3, reset: 4 } as const;
const HEADER_BYTES = 9;
const MAX_FRAME_BYTES = 96 << 20;
const CHUNK_BYTES = 64 << 10;
/** How much a lane may send before its reader has made room. */
const WINDOW_BYTES = 1 << 20;
const NOTHING = Buffer.alloc(0);

type Send = (kind: number, payload?: Buffer) => void;

/** One of many byte streams on a wire. Each has its own back-pressure, so a slow reader holds up no other. */
class Lane extends Duplex {
  readonly #send: Send;
  #credit = WINDOW_BYTES;
  #unacknowledged = 0;
  #blocked: (() => void) | undefined;
  #peerEnded = false;

  constructor(send: Send) {
    super();
    this.#send = send;
    // A lane fails only with its wire or its peer, and 'close' tells of that.
    this.on('error', () => {});
  }

  receive(kind: number, payload: Buffer): void {
    if (kind === Frame.data) {
      this.#unacknowledged += payload.length;
      if (this.#unacknowledged > WINDOW_BYTES) throw new Error('a lane sent more than its window');
      this.push(payload);
    } else if (kind === Frame.credit) {
      this.#credit += payload.readUInt32BE();
      const resume = this.#blocked;
      this.#blocked = undefined;
      resume?.();
    } else if (kind === Frame.end) {
      this.#peerEnded = true;
      this.push(null);
    } else this.destroy();
  }

  override _read(): void {
    if (this.#unacknowledged < WINDOW_BYTES / 4) return;
    const amount = Buffer.allocUnsafe(4);
    amount.writeUInt32BE(this.#unacknowledged);
    this.#unacknowledged = 0;
    this.#send(Frame.credit, amount);
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: () => void): void {
    let rest = chunk;
    while (rest.length > 0 && this.#credit > 0) {
      const piece = rest.subarray(0, Math.min(this.#credit, CHUNK_BYTES));
      this.#send(Frame.data, piece);
      this.#credit -= piece.length;
      rest = rest.subarray(piece.length);
    }
    if (rest.length === 0) done();
    else this.#blocked = () => this._write(rest, encoding, done);
  }

  override _final(done: () => void): void {
    this.#send(Frame.end);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!(this.#peerEnded && this.writableFinished)) this.#send(Frame.reset);
    done(error);
  }
}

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
    output.on('error', () => this.close());
    if (input.destroyed) process.nextTick(() => this.close());
  }

  send(message: unknown): void {
    this.#write(Frame.message, 0, Buffer.from(JSON.stringify(message)));
  }

  /** Both ends open a lane under one number: the first before it sends the message that names it. */
  lane(id: number): Duplex {
    if (this.#lanes.has(id)) throw new Error(`lane ${id} is already open`);
    const lane = new Lane((kind, payload) => this.#write(kind, id, payload));
    this.#lanes.set(id, lane);
    lane.once('close', () => this.#lanes.delete(id));
    return this.#closed ? lane.destroy() : lane;
  }

  get openLanes(): number {
    return this.#lanes.size;
  }

  close(violation?: unknown): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#listener.onClose(violation);
    for (const lane of this.#lanes.values()) lane.destroy();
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

/** Joins two connections. An orderly end passes through, and a break on either side breaks the other. */
export function splice(one: Duplex, other: Duplex): void {
  const flow = (from: Duplex, to: Duplex) => {
    from.pipe(to);
    from.on('error', () => to.destroy());
    from.on('close', () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
  };
  flow(one, other);
  flow(other, one);
}
