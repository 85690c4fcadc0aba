import type { Duplex } from 'node:stream';
import type { ProcessEntry } from './process-table.ts';
import type { Surveyed } from './runner/survey.ts';

export interface CommandOptions {
  env?: Record<string, string> | undefined;
  /** Without it, standard input is closed. A stream is read only as fast as the command takes it. */
  input?: string | Uint8Array | AsyncIterable<Uint8Array> | undefined;
  /** Leaves standard input open for `Command.write`. */
  keepInputOpen?: boolean | undefined;
  /** Sends standard error to standard output, which keeps their order. */
  mergeOutput?: boolean | undefined;
  /** A returned promise holds the command back until it settles. What is printed after the exit is dropped. */
  onOutput?: ((chunk: Buffer, stream: 'stdout' | 'stderr') => unknown) | undefined;
  /** For each stream; 64 MiB by default. Past it, only a line that tells of the gap and the last 64 KiB follow. */
  maxOutputBytes?: number | undefined;
  /** Kills the command with its descendants, and rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface BlockedHost {
  host: string;
  port: number;
  /** A human's approval mends the first; only the operator can mend the second. */
  reason: 'not_listed' | 'private_address';
}

/** Paths relative to the root. A folder stands for all that is or was in it. */
export type Changes = string[] | 'unknown';

export interface Excess {
  resource: 'processes' | 'diskMb';
  limit: number;
}

export interface CommandResult {
  /** As a shell gives it: 128 plus the number of the signal that killed it. */
  exitCode: number;
  durationMs: number;
  killedAtLimit: boolean;
  /** The processes just before the kill, if `killedAtLimit`. */
  snapshot: ProcessEntry[];
  outOfMemory: boolean;
  /** Since the last command ended, this one or one in the background was killed for using too much. */
  exceeded: Excess | null;
  /** How much output was past `maxOutputBytes` and never delivered. */
  droppedBytes: number;
  /** What the gate refused to any process of the sandbox while the command ran. */
  blockedHosts: BlockedHost[];
  /** What is still alive in the sandbox. */
  processes: ProcessEntry[];
}

export interface Command {
  /** The `commandId` of its processes. */
  readonly id: number;
  /** Settles when its shell exits, whatever that leaves running. */
  readonly result: Promise<CommandResult>;
  write(input: string | Uint8Array): void;
  endInput(): void;
  /** Kills it and all that it started, even after its shell has exited. */
  kill(): Promise<void>;
}

export type FileRead<Content = { bytes: Buffer }> = { realPath: string } & (
  | ({ kind: 'file' } & Content)
  | { kind: 'too_large'; size: number }
  | { kind: 'missing' | 'directory' }
  | { kind: 'unreadable'; reason: string }
);

export interface FileWrite {
  path: string;
  bytes: string | Uint8Array;
}

/** A sandbox with its gate. Relative paths start at the root. Once it is lost, calls reject with `SandboxLost`. */
export interface Sandbox extends AsyncDisposable {
  readonly id: string;
  /** Aborted once the sandbox is lost or destroyed. */
  readonly lost: AbortSignal;
  /** The variables that each command gets, without the task's secrets. */
  readonly env: Readonly<Record<string, string>>;

  /** Starts a fresh bash on `script`. */
  start(script: string, options?: CommandOptions): Command;
  run(script: string, options?: CommandOptions): Promise<CommandResult>;
  /** Runs a command and collects its output. */
  capture(script: string, options?: CommandOptions): Promise<CommandResult & { stdout: Buffer; stderr: Buffer }>;
  processes(): Promise<ProcessEntry[]>;
  /** Kills the processes of one command, or of all. */
  stop(commandId?: number): Promise<void>;

  readFile(path: string, maxBytes: number): Promise<FileRead>;
  /** All or none. Keeps modes and owners, and makes folders. A write that the sandbox refuses throws `FileRefused`. */
  writeFiles(files: FileWrite[]): Promise<void>;
  /** Resolves links as far as each path exists. */
  realPaths(paths: string[]): Promise<string[]>;
  /** Looks at paths in the root without following links. */
  survey(paths: string[]): Promise<Surveyed[]>;

  /**
   * Starts to note changes of content, mode and owner under the root, apart from the scratch folder and
   * `.git/objects`. Call it again to change `shallow`: folders, such as those that git ignores, of which only the
   * top level is watched. Writes through `mmap` go unnoticed.
   */
  trackChanges(shallow?: string[]): Promise<void>;
  /** What may have changed between the last call and the latest end of a command or write. It costs no round trip. */
  takeChanges(): Changes;

  /** A connection to a server on the sandbox's own loopback. It closes at once if nothing listens. */
  dial(port: number): Duplex;
  /** Notes what the gate refuses in `record`, until the returned function is called. */
  recordBlocked(record: Map<string, BlockedHost>): () => void;
  /** Lets the sandbox reach more public hosts. */
  allow(domains: string[]): void;
  /** Moves the time, in epoch milliseconds, at which the watchdog removes the sandbox. */
  setDeadline(deadline: number): Promise<void>;
  destroy(): Promise<void>;
}

/** The sandbox has died or been removed. The message says why, in words for the model. */
export class SandboxLost extends Error {
  override name = 'SandboxLost';
}

/** A file could not be written, for a reason that lies in the sandbox. Nothing was changed. */
export class FileRefused extends Error {
  override name = 'FileRefused';
}
