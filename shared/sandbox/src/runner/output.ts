import { readSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import type { Lane } from '../lane.ts';

const TAIL_BYTES = 64 << 10;
/** The most that a pipe can hold. */
const PIPE_BYTES = 1 << 20;
/** Every read lands here, so output that is dropped costs no memory. */
const landing = Buffer.allocUnsafe(TAIL_BYTES);

/** Carries one output pipe to the lane of each command in turn: the head as it comes, and of the rest only the tail. */
export class Output {
  readonly #fd: number;
  readonly #socket: Socket;
  #lane: Lane | undefined;
  #room = 0;
  #excess = 0;
  #tail: Buffer | undefined;

  constructor(fd: number) {
    this.#fd = fd;
    const onread = { buffer: landing, callback: (length: number) => this.#take(landing.subarray(0, length)) };
    this.#socket = new Socket({ fd, readable: true, writable: false, onread } as SocketConstructorOpts);
    this.#socket.on('error', () => {}).resume();
  }

  sendTo(lane: Lane, maxBytes: number): void {
    this.#lane = lane;
    this.#room = maxBytes;
  }

  /**
   * Ends the lane with what the pipe holds now, and returns how many bytes were dropped. The pipe stays open and is
   * emptied, so that a process left in the background neither blocks nor dies of SIGPIPE.
   */
  finish(): number {
    const lane = this.#lane;
    if (!lane) return 0;
    for (let left = PIPE_BYTES; left > 0;) {
      const length = this.#readNow();
      if (length === 0) break;
      this.#take(landing.subarray(0, length));
      left -= length;
    }
    const dropped = Math.max(0, this.#excess - TAIL_BYTES);
    if (dropped > 0) lane.write(Buffer.from(`\n[${dropped} bytes of output dropped]\n`));
    if (this.#tail) lane.write(this.#tail.subarray(TAIL_BYTES - (this.#excess - dropped)));
    lane.end(() => lane.close());
    [this.#lane, this.#tail, this.#excess] = [undefined, undefined, 0];
    this.#socket.resume();
    return dropped;
  }

  #readNow(): number {
    try {
      return this.#socket.destroyed ? 0 : readSync(this.#fd, landing);
    } catch {
      return 0;
    }
  }

  /** Returns whether to go on reading. */
  #take(bytes: Buffer): boolean {
    if (!this.#lane || this.#lane.isClosed) return true;
    const head = bytes.subarray(0, this.#room);
    const rest = bytes.subarray(head.length);
    this.#room -= head.length;
    if (rest.length > 0) {
      this.#tail ??= Buffer.alloc(TAIL_BYTES);
      this.#tail.copyWithin(0, rest.length).set(rest, TAIL_BYTES - rest.length);
      this.#excess += rest.length;
    }
    if (head.length === 0 || this.#lane.write(Buffer.from(head))) return true;
    this.#lane.whenSent(() => this.#socket.resume());
    return false;
  }
}
