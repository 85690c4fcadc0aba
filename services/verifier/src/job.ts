import type { Blobs } from '@opav/bus';
import type { Cache, ResolvedChecks } from '@opav/checks';
import type { CheckRun, TaskState } from '@opav/protocol';
import type { Mirror } from '@opav/repo';
import type { Sandbox } from '@opav/sandbox';
import type { PrintedSecrets } from './printed-secrets.ts';

/** What the work on one task may use. */
export interface Job {
  state: TaskState;
  signal: AbortSignal;
  mirror: Mirror;
  blobs: Blobs;
  cache: Cache;
  /** See `environmentOf`. */
  environment: unknown;
  redact(text: string): string;
  printed: PrintedSecrets;
  openSandbox(): Promise<Sandbox>;
  /** Resolves once a watchdog is known to be alive. */
  watched(): Promise<void>;
  /** Runs `work` when one of the service's slots is free. */
  inSlot<T>(priority: 'baseline' | 'verdict', work: () => Promise<T>): Promise<T>;
  progress(run: CheckRun): Promise<void>;
  /** Lets work go on in the background. The service does not stop before it has ended. */
  defer(work: Promise<unknown>): void;
  warn(message: string, error: unknown): void;
}

/** One tree to check. */
export interface Subject extends Pick<CheckRun, 'side' | 'overlaid'> {
  /** The base commit, which `commit` is or descends from. */
  root: string;
  commit: string;
  checks: ResolvedChecks;
  /** Where dependencies that suit it are cached, and whether set-up would make the same of this tree. */
  dependencies: { key: unknown; exact: boolean } | undefined;
}
