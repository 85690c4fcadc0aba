import { PassThrough } from 'node:stream';
import { messageOf } from '@opav/protocol';
import type Docker from 'dockerode';
import { complaints } from '../complaints.ts';
import type { Exec } from '../container/exec.ts';

const ANSWER_WITHIN_MS = 30_000;

/** Options for a call that an engine in good health answers at once. */
export const promptly = () => ({ abortSignal: AbortSignal.timeout(ANSWER_WITHIN_MS) });

export const statusOf = (error: unknown) => (error as { statusCode?: number }).statusCode;

/** The engine's own words, without the client's wrapping. */
export const reasonOf = (error: unknown) =>
  messageOf(error)
    .replace(/^\(HTTP code \d+\) [^-]*- /, '')
    .trim();

/** Gives nothing for what does not exist. */
export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error) => {
    if (statusOf(error) !== 404) throw error;
    return undefined;
  });
}

export function execIn(container: Docker.Container): Exec {
  return async (command) => {
    const attached = { AttachStdin: true, AttachStdout: true, AttachStderr: true };
    const exec = await container.exec({ Cmd: command, ...attached, ...promptly() });
    // A signal that aborts later would take the stream with it.
    const starting = new AbortController();
    using _overdue = setTimeout(() => starting.abort(), ANSWER_WITHIN_MS);
    const stream = await exec.start({ hijack: true, stdin: true, abortSignal: starting.signal });
    const [stdout, { sink, complaint }] = [new PassThrough(), complaints()];
    container.modem.demuxStream(stream, stdout, sink);
    for (const event of ['end', 'close', 'error']) stream.on(event, () => stdout.end());
    return { stdin: stream, stdout, complaint, close: () => stream.destroy() };
  };
}
