export const Frame = { message: 0, data: 1, end: 2, credit: 3, reset: 4 } as const;
const CHUNK_BYTES = 64 << 10;
/** How much a lane may send before its reader has made room. */
const WINDOW_BYTES = 1 << 20;

export interface LaneListener {
  /** The peer stops when a window of data awaits `acknowledge`. */
  onData?(chunk: Buffer): void;
  onEnd?(): void;
  /** Called once, when either side closes the lane or the wire closes. */
  onClose?(): void;
}

export interface Carrier {
  send(kind: number, payload?: Buffer): void;
  forget(): void;
}

/**
 * One of many byte channels on a wire. Each has its own back-pressure, so a slow reader holds up no other. It is no
 * stream, because making and ending one costs a sixth of what the runner spends on a quick command.
 */
export class Lane {
  isClosed = false;
  readonly #carrier: Carrier;
  readonly #listener: LaneListener;
  readonly #unsent: Buffer[] = [];
  readonly #waiting: (() => void)[] = [];
  #unsentBytes = 0;
  #credit = WINDOW_BYTES;
  #unacknowledged = 0;
  #isCorked = false;
  #hasEnded = false;
  #peerHasEnded = false;

  constructor(carrier: Carrier, listener: LaneListener) {
    this.#carrier = carrier;
    this.#listener = listener;
  }

  /** Returns whether there is room for more. If not, wait with `whenSent`. */
  write(bytes: Buffer): boolean {
    if (this.isClosed) return true;
    this.#unsent.push(bytes);
    this.#unsentBytes += bytes.length;
    if (this.#unsentBytes >= CHUNK_BYTES) this.#isCorked = false;
    this.#pump();
    return this.#unsentBytes < CHUNK_BYTES;
  }

  /** Calls back when all that has been written is sent, or never will be. */
  whenSent(callback: () => void): void {
    if (this.#unsent.length === 0) callback();
    else this.#waiting.push(callback);
  }

  /** Holds back what is written, until `uncork`, `end` or a full chunk. */
  cork(): void {
    this.#isCorked = true;
  }

  uncork(): void {
    this.#isCorked = false;
    this.#pump();
  }

  /** Tells the peer, after the last byte, that no more will come. */
  end(done: () => void): void {
    this.uncork();
    this.whenSent(() => {
      if (!this.isClosed) this.#carrier.send(Frame.end);
      this.#hasEnded = true;
      done();
    });
  }

  /** Makes room for as much as has come so far. */
  acknowledge(): void {
    if (this.isClosed || this.#unacknowledged < WINDOW_BYTES / 4) return;
    const amount = Buffer.allocUnsafe(4);
    amount.writeUInt32BE(this.#unacknowledged);
    this.#unacknowledged = 0;
    this.#carrier.send(Frame.credit, amount);
  }

  /** Once both sides have ended, the peer is left to read the rest and close in its own time. */
  close(): void {
    if (this.isClosed) return;
    if (!(this.#hasEnded && this.#peerHasEnded)) this.#carrier.send(Frame.reset);
    this.#shut();
  }

  receive(kind: number, payload: Buffer): void {
    if (kind === Frame.data) {
      this.#unacknowledged += payload.length;
      if (this.#unacknowledged > WINDOW_BYTES) throw new Error('a lane sent more than its window');
      if (this.#peerHasEnded) throw new Error('a lane sent data after its end');
      // An empty frame counts against no limit, so nobody may keep it.
      if (payload.length > 0) this.#listener.onData?.(payload);
    } else if (kind === Frame.credit) {
      this.#credit += payload.readUInt32BE();
      this.#pump();
    } else if (kind === Frame.end) {
      this.#peerHasEnded = true;
      this.#listener.onEnd?.();
    } else this.#shut();
  }

  #pump(): void {
    for (let [next] = this.#unsent; next; [next] = this.#unsent) {
      if (this.#isCorked || this.#credit === 0) return;
      const piece = next.subarray(0, Math.min(this.#credit, CHUNK_BYTES));
      this.#carrier.send(Frame.data, piece);
      this.#credit -= piece.length;
      this.#unsentBytes -= piece.length;
      if (piece.length === next.length) this.#unsent.shift();
      else this.#unsent[0] = next.subarray(piece.length);
    }
    for (const callback of this.#waiting.splice(0)) callback();
  }

  #shut(): void {
    this.isClosed = true;
    this.#unsent.length = 0;
    this.#carrier.forget();
    this.#listener.onClose?.();
    this.#pump();
  }
}
