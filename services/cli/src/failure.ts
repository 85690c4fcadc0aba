import { OpavError } from '@opav/protocol';
import { note } from './view/terminal.ts';

export const EXIT = { succeeded: 0, failed: 1, badInput: 2, paused: 3, interrupted: 130, unread: 141 } as const;

/** Shows bad input or settings as one line. Anything else is a fault of opav's own, and keeps its stack trace. */
export function reportFailure(error: unknown): number {
  if (error instanceof SuppressedError) return reportFailure(error.suppressed);
  if (error instanceof OpavError) {
    note(error.message);
    return EXIT.badInput;
  }
  console.error(error);
  return EXIT.failed;
}

/** Ends the command because standard output takes no more. `unread` is its status if only the reader has left. */
export function exitUnprinted(error: NodeJS.ErrnoException, unread: number): never {
  if (error.code === 'EPIPE') process.exit(unread);
  note(`Cannot write to standard output (${error.message})`);
  process.exit(EXIT.failed);
}

/** Exits once what was printed has been written, whatever is still open. */
export async function exit(code: number): Promise<never> {
  const streams = [process.stdout, process.stderr].filter((stream) => stream.writableLength > 0);
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write('', resolve))));
  // A failed write tells its listeners only later.
  if (process.stdout.errored) exitUnprinted(process.stdout.errored, code);
  process.exit(code);
}
