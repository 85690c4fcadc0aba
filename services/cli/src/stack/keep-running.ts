import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { OpavError } from '@opav/protocol';
import type { Journal } from './journal.ts';

const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 5000;
/** Someone is waiting for the stack to stop, and a task that is cut short resumes from its log. */
const KILL_AFTER_MS = 8000;

export interface Member {
  name: string;
  spawn(): ChildProcess;
  /** Sees each line of output, and says whether it means that the process is ready. */
  isReady(line: string): boolean;
}

export interface Running {
  /** Rejects if the process cannot start at all, which starting it again would not mend. */
  ready: Promise<void>;
  stop(): Promise<void>;
}

interface Outcome {
  how: string;
  /** What the process gave as its reason. */
  complaint: string | undefined;
  wasKilled: boolean;
}

async function runOnce(member: Member, journal: Journal, onReady: () => void, signal: AbortSignal): Promise<Outcome> {
  const child = member.spawn();
  let complaint: string | undefined;
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input: input as NodeJS.ReadableStream }).on('line', (line) => {
      journal(line);
      if (member.isReady(line)) onReady();
      if (/^opav: |\[FTL\]|^\w*Error\b/.test(line)) complaint = line;
    });
  }
  const end = () => {
    child.kill('SIGTERM');
    // A stopped process hears nothing until it is continued.
    child.kill('SIGCONT');
    setTimeout(() => child.kill('SIGKILL'), KILL_AFTER_MS).unref();
  };
  signal.addEventListener('abort', end);
  child.on('error', (error) => {
    complaint = error.message;
  });
  await new Promise((resolve) => {
    child.once('close', resolve);
    // What it left behind may hold its pipes open.
    child.once('exit', () => setTimeout(resolve, 200));
  });
  signal.removeEventListener('abort', end);
  return { how: child.signalCode ?? `exit ${child.exitCode}`, complaint, wasKilled: child.signalCode !== null };
}

/** Runs a process of the stack, and starts it again whenever it dies. */
export function keepRunning(member: Member, journal: Journal): Running {
  const stopping = new AbortController();
  const { signal } = stopping;
  const ready = Promise.withResolvers<void>();
  let hasBeenReady = false;
  let retryMs = FIRST_RETRY_MS;
  const onReady = () => {
    hasBeenReady = true;
    ready.resolve();
  };

  async function loop(): Promise<void> {
    while (!signal.aborted) {
      const startedAt = Date.now();
      const { how, complaint, wasKilled } = await runOnce(member, journal, onReady, signal);
      if (signal.aborted) return;
      if (!hasBeenReady && !wasKilled) {
        const ownLine = complaint?.match(/^opav: (.*)/)?.[1];
        throw new OpavError(ownLine ?? `${member.name} does not start (${complaint ?? how}); run "opav doctor"`);
      }
      journal(JSON.stringify({ time: Date.now(), name: 'stack', msg: `${member.name} died (${how}); restarting it` }));
      retryMs = Date.now() - startedAt > LONGEST_RETRY_MS ? FIRST_RETRY_MS : Math.min(retryMs * 2, LONGEST_RETRY_MS);
      await delay(retryMs, undefined, { signal }).catch(() => {});
    }
  }

  const done = loop().catch(ready.reject);
  return {
    ready: ready.promise,
    stop() {
      stopping.abort();
      return done;
    },
  };
}
