import type { Readable, Writable } from 'node:stream';
import type { Resources } from '@opav/protocol';
import * as z from 'zod';
import type { ProcessEntry } from './process-table.ts';

/** What the backend keeps beside a sandbox, so that a watchdog can judge it without asking anybody. */
export const labelsSchema = z.object({
  installation: z.string(),
  task: z.string(),
  role: z.enum(['work', 'verify', 'browser']),
  processSeconds: z.number(),
  /** When the sandbox is to be removed, in epoch milliseconds. */
  deadline: z.number(),
});
export type Labels = z.infer<typeof labelsSchema>;
export type Role = Labels['role'];

/** Labels as a backend has stored them. What is not ours gives nothing. */
export function parseLabels(json: string | undefined): Labels | undefined {
  try {
    return labelsSchema.parse(JSON.parse(json ?? ''));
  } catch {
    return undefined;
  }
}

/** Why a runner has ended, when the backend knows no more than what it wrote to standard error. */
export function explainEnd(complaint: string): string {
  const line = complaint.trim().split('\n')[0];
  return line ? `its runner failed (${line.slice(0, 300)})` : 'it was killed or removed';
}

export interface SandboxSpec {
  labels: Labels;
  image?: string | undefined;
  resources?: Resources | undefined;
}

export interface Listed {
  id: string;
  labels: Labels;
}

/** The runner's standard input and output. */
export interface Channel {
  stdin: Writable;
  stdout: Readable;
  close(): void;
}

/** `dropLink` is for a backend that holds more than the two streams. */
export function channelOf({ stdin, stdout }: Omit<Channel, 'close'>, dropLink = () => {}): Channel {
  for (const stream of [stdin, stdout]) stream.on('error', () => {});
  function close(): void {
    stdin.destroy();
    stdout.destroy();
    dropLink();
  }
  return { stdin, stdout, close };
}

/** A new sandbox, with the runner started in it. */
export interface Created {
  id: string;
  channel: Channel;
  /** Variables that make this backend's toolchains work. */
  env: Record<string, string>;
  /** The user that a runner which starts as root must become. */
  uid?: number | undefined;
  /** What the backend itself limits for this sandbox alone. */
  limits: ('memory' | 'processes')[];
  /** Why the channel closed, in plain words. */
  explainLoss(): Promise<string>;
}

/** All that differs between backends. Only `create` has anything to do with the runner. */
export interface Driver {
  /** Names the backend. Two drivers with one scope see the same sandboxes. */
  scope(): Promise<string>;
  create(spec: SandboxSpec, signal?: AbortSignal): Promise<Created>;
  list(installation: string): Promise<Listed[]>;
  /** The live processes, without the runner. A sandbox that is gone has none. */
  processes(id: string): Promise<ProcessEntry[]>;
  /** Sends SIGKILL to processes that `processes` has listed. */
  kill(id: string, pids: number[]): Promise<void>;
  setDeadline(id: string, deadline: number): Promise<void>;
  /** Ends every process and removes every file. A sandbox that is already gone is no error. */
  destroy(id: string): Promise<void>;
}
