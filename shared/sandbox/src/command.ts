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
  /** Absent if the command takes no input. */
  stdin: Duplex | undefined;
  /** Settles once the command has exited and all its output has been delivered. */
  exit: Promise<Exit>;
}

/** Starts a command in the runner, and moves its input and output. */
export function startCommand(link: RunnerLink, script: string, options: CommandOptions): Started {
  const { input, keepInputOpen = false, env = {}, maxOutputBytes = DEFAULT_MAX_OUTPUT_BYTES } = options;
  const { promise: failed, reject: fail } = Promise.withResolvers<never>();
  const abort = () => fail(options.signal?.reason);
  const open = (stream: 'stdout' | 'stderr') =>
    openOutput(link, maxOutputBytes, (chunk) => options.onOutput?.(chunk, stream), fail);
  const stdout = open('stdout');
  const stderr = options.mergeOutput ? undefined : open('stderr');
  const stdin = input !== undefined || keepInputOpen ? link.connection() : undefined;
  const { id } = stdout;

  const complete = async () => {
    options.signal?.throwIfAborted();
    if (script.includes('\0')) throw new TypeError('A command cannot contain a NUL character');
    const reply = link.ask('run', { id, errorLane: stderr?.id, inputLane: stdin?.id, script, env, maxOutputBytes });
    if (stdin) feed(stdin.stream, input, keepInputOpen).catch(fail);
    const exit = await reply;
    const giveUp = () => link.close('a command ended, but its output did not');
    const overdue = setTimeout(giveUp, LANE_END_MS);
    const ends = await Promise.all([stdout.end, stderr?.end]);
    clearTimeout(overdue);
    if (ends.includes('cut short')) giveUp();
    await Promise.all([stdout.consumed(), stderr?.consumed()]);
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
      stdout.close();
      stderr?.close();
      stdin?.stream.destroy();
    });
  return { id, stdin: stdin?.stream, exit };
}

/** Hands what comes on a new lane to `consume`, one chunk at a time. A promise from it holds the command back. */
function openOutput(
  link: RunnerLink,
  maxBytes: number,
  consume: (chunk: Buffer) => unknown,
  fail: (error: unknown) => void,
) {
  const { promise: end, resolve } = Promise.withResolvers<'whole' | 'cut short' | 'unwanted'>();
  const queue: Buffer[] = [];
  let room = maxBytes + TAIL_ALLOWANCE_BYTES;
  let consuming: Promise<void> | undefined;
  let state: 'idle' | 'busy' | 'closed' = 'idle';

  async function drain(): Promise<void> {
    while (queue.length > 0) {
      for (const chunk of queue.splice(0)) {
        const wait = consume(chunk);
        if (wait instanceof Promise) await wait;
        if (state === 'closed') return;
      }
    }
    state = 'idle';
    lane.acknowledge();
  }

  const { id, lane } = link.lane({
    onData(chunk) {
      room -= chunk.length;
      if (room < 0) return link.close('its runner sent more output than it was asked for');
      queue.push(chunk);
      if (state !== 'idle') return;
      state = 'busy';
      consuming = drain().catch(fail);
    },
    onEnd: () => resolve('whole'),
    onClose: () => resolve(state === 'closed' ? 'unwanted' : 'cut short'),
  });
  return {
    id,
    end,
    consumed: () => consuming,
    close() {
      state = 'closed';
      lane.close();
    },
  };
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
