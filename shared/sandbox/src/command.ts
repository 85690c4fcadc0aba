import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import type { Exit } from './messages.ts';
import type { RunnerLink } from './runner-link.ts';
import type { CommandOptions } from './sandbox.ts';

const DEFAULT_MAX_OUTPUT_BYTES = 64 << 20;
/** What may follow the limit: the tail, and the line that tells of the gap. */
const TAIL_ALLOWANCE_BYTES = 128 << 10;
const LANE_END_MS = 60_000;

export interface Started {
  id: number;
  stdin: Duplex;
  /** Settles once the command has exited and all its output has been delivered. */
  exit: Promise<Exit>;
}

/** Starts a command in the runner, and moves its input and output. */
export function startCommand(link: RunnerLink, script: string, options: CommandOptions): Started {
  const { input, keepInputOpen = false, mergeOutput = false, maxOutputBytes = DEFAULT_MAX_OUTPUT_BYTES } = options;
  const { id, lane } = link.lane();
  const errorLane = mergeOutput ? undefined : link.lane().lane.end();
  const { promise: failed, reject: fail } = Promise.withResolvers<never>();
  const abort = () => fail(options.signal?.reason);

  const deliver = (from: Duplex, stream: 'stdout' | 'stderr') => {
    let room = maxOutputBytes + TAIL_ALLOWANCE_BYTES;
    from.on('data', (chunk: Buffer) => {
      room -= chunk.length;
      if (room < 0) return link.close('its runner sent more output than it was asked for');
      try {
        const wait = options.onOutput?.(chunk, stream);
        if (wait instanceof Promise) holdBack(from, wait.catch(fail));
      } catch (error) {
        fail(error);
      }
    });
    return new Promise((resolve) => from.once('end', resolve).once('close', resolve));
  };

  const complete = async () => {
    options.signal?.throwIfAborted();
    if (script.includes('\0')) throw new TypeError('A command cannot contain a NUL character');
    const delivered = Promise.all([deliver(lane, 'stdout'), errorLane && deliver(errorLane, 'stderr')]);
    const { env = {} } = options;
    const hasInput = input !== undefined || keepInputOpen;
    const reply = link.ask('run', { id, script, env, hasInput, mergeOutput, maxOutputBytes });
    feed(lane, input, keepInputOpen).catch(fail);
    const exit = await reply;
    const overdue = setTimeout(() => link.close('a command ended, but its output did not'), LANE_END_MS);
    await delivered.finally(() => clearTimeout(overdue));
    await Promise.all([held.get(lane), errorLane && held.get(errorLane)]);
    link.lost.throwIfAborted();
    return exit;
  };

  options.signal?.addEventListener('abort', abort);
  const exit = Promise.race([failed, complete()])
    .catch((error) => {
      link.ask('stop', { id }).catch(() => {});
      throw error;
    })
    .finally(() => {
      options.signal?.removeEventListener('abort', abort);
      lane.destroy();
      errorLane?.destroy();
    });
  return { id, stdin: lane, exit };
}

/** What the consumer of each lane is still busy with. */
const held = new WeakMap<Duplex, Promise<unknown>>();

function holdBack(lane: Duplex, until: Promise<unknown>): void {
  lane.pause();
  held.set(
    lane,
    until.then(() => lane.resume()),
  );
}

async function feed(lane: Duplex, input: CommandOptions['input'], keepOpen: boolean): Promise<void> {
  if (typeof input === 'string' || input instanceof Uint8Array) lane.write(input);
  else if (input) {
    const closed = new AbortController();
    lane.once('close', () => closed.abort());
    for await (const chunk of input) {
      if (!lane.write(chunk)) await once(lane, 'drain', { signal: closed.signal });
    }
  }
  if (!keepOpen) lane.end();
}
