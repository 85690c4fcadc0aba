import { type ExecFileOptions, execFile } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';

const RETRY_AFTER_MS = 3000;

/** A failure whose message holds the remedy. */
export class SetupError extends Error {}

export function say(text: string): void {
  console.error(`opav: ${text}`);
}

/** Runs a program quietly. Resolves with its output, and rejects with what it wrote to standard error. */
export async function run(program: string, args: string[], options: ExecFileOptions = {}): Promise<string> {
  const { stdout } = await promisify(execFile)(program, args, { maxBuffer: 2 ** 26, ...options, encoding: 'utf8' });
  return stdout;
}

/** The line of a failed program's complaint that is most likely to name the cause. */
export function causeOf(error: unknown): string {
  const { stderr, message } = error as { stderr?: string; message: string };
  const lines = (stderr || message).trim().split('\n');
  return lines.find((line) => /^E:|error|critical/i.test(line)) ?? lines.at(-1) ?? '';
}

/** One hiccup of a download should not decide what a machine gets. */
export function twice<T>(attempt: () => Promise<T>): Promise<T> {
  return attempt().catch((error) => {
    say(`that failed (${causeOf(error)}); trying once more`);
    return delay(RETRY_AFTER_MS).then(attempt);
  });
}

/** Reports what failed. All of the work finishes before the lock is given up, even if part of it fails. */
export async function settle(work: Promise<void>[]): Promise<void> {
  for (const outcome of await Promise.allSettled(work)) {
    if (outcome.status === 'fulfilled') continue;
    if (!(outcome.reason instanceof SetupError)) throw outcome.reason;
    say(outcome.reason.message);
    process.exitCode = 2;
  }
}
