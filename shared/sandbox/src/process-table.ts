import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { SHELL_STUB } from './shell-stub.ts';

export interface ProcessEntry {
  pid: number;
  /** Shared by all that one command has started. */
  commandId: number;
  /** Counted from the start of that command. */
  ageSeconds: number;
  command: string;
}

export interface Stat {
  pid: number;
  parent: number;
  threads: number;
  /** In milliseconds since boot, like every time in this file. */
  startedAt: number;
}

const MS_PER_TICK = 10;
const MAX_COMMAND_LENGTH = 500;
/** How far ahead the launcher of commands is stamped. */
export const STAMP_LEAD_MS = 120_000;
/** Stamps are also rounded up, and made unique by counting on. */
const STAMP_SLACK_MS = STAMP_LEAD_MS + 1000;

/**
 * Stamps a shell with the time at which its command began, as its hard limit on file locks, which Linux no longer
 * enforces. Every descendant inherits the limit, through `setsid`, double forks and `env -i`, and can only lower it,
 * which makes it look older. So a process can be traced to its command from outside, and cannot outlive it by forking.
 */
export const stampCommand = (stamp: number | string) => `ulimit -x ${stamp}`;

export function parseStamp(limits: string): number | undefined {
  const hard = /^Max file locks +\S+ +(\d+)/m.exec(limits)?.[1];
  return hard === undefined ? undefined : Number(hard);
}

/** Reads `/proc/PID/stat`. A zombie is no process, unless it is a leader whose other threads still run. */
export function parseStat(text: string): Stat | undefined {
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  const dead = (fields[0] === 'Z' || fields[0] === 'X') && Number(fields[17]) <= 1;
  if (dead || fields.length < 20) return undefined;
  const [parent, threads, ticks] = [Number(fields[1]), Number(fields[17]), Number(fields[19])];
  return { pid: Number.parseInt(text, 10), parent, threads, startedAt: ticks * MS_PER_TICK };
}

/** Seen from inside a sandbox, only its first process and those that the backend has put there have no parent. */
export const isFromCommand = ({ parent }: Stat) => parent !== 0;

/** A process without a believable stamp is judged by its own start. */
export function toEntry(stat: Stat, stamp: number | undefined, commandLine: string, now: number): ProcessEntry {
  const commandId = stamp !== undefined && stamp <= now + STAMP_SLACK_MS ? stamp : stat.startedAt;
  const command = commandLine.includes(SHELL_STUB) ? 'bash' : commandLine.replaceAll('\0', ' ').trim();
  const ageSeconds = Math.max(0, now - commandId) / 1000;
  return { pid: stat.pid, commandId, ageSeconds, command: command.slice(0, MAX_COMMAND_LENGTH) };
}

/** A file under `/proc`, or nothing if its process has gone. */
export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return '';
    throw error;
  }
}

export const parseUptime = (text: string) => Math.round(Number.parseFloat(text) * 1000);
export const uptime = () => parseUptime(readProc('uptime'));
export const allPids = () => readdirSync('/proc').map(Number).filter(Boolean);
export const readStat = (pid: number) => parseStat(readProc(`${pid}/stat`));

/** The entries of those among these processes that are still there, parents first. */
export function readEntries(stats: Stat[]): ProcessEntry[] {
  if (stats.length === 0) return [];
  const now = uptime();
  return stats
    .toSorted((a, b) => a.startedAt - b.startedAt || a.pid - b.pid)
    .flatMap((stat) => {
      const limits = readProc(`${stat.pid}/limits`);
      return limits ? [toEntry(stat, parseStamp(limits), readProc(`${stat.pid}/cmdline`), now)] : [];
    });
}

export function killPids(pids: number[]): void {
  for (const pid of pids) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has gone already, or the caller's next look will find it.
    }
  }
}

const RECHECK_MS = 5;

/** Kills what `find` gives, again and again, since the doomed may fork. Tells whether they were gone in time. */
export async function killUntilGone(
  find: () => Promise<ProcessEntry[]> | ProcessEntry[],
  kill: (pids: number[]) => Promise<void> | void,
  withinMs: number,
): Promise<boolean> {
  const end = performance.now() + withinMs;
  for (let round = 0; ; round++) {
    const doomed = await find();
    if (doomed.length === 0) return true;
    // One slow look at a busy backend is no proof that killing does not work.
    if (round > 2 && performance.now() > end) return false;
    await kill(doomed.map(({ pid }) => pid));
    await delay(RECHECK_MS);
  }
}
