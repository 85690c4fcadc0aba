import type { ProcessEntry } from './process-table.ts';
import type { Surveyed } from './runner/survey.ts';
import type { Changes, CommandResult, FileRead } from './sandbox.ts';

/** A loopback port in the sandbox whose connections are carried out to the trusted side. */
export interface Port {
  host: string;
  port: number;
}

export interface Setup {
  uid: number | undefined;
  env: Record<string, string>;
  /** Folders to put before those of the backend's PATH. */
  pathPrefix: string[];
  files: { path: string; text: string }[];
  ports: Port[];
  scratch: boolean;
  processSeconds: number;
  /** What the runner is to hold the sandbox to. */
  allowance: { processes: number; diskMb: number; memoryMb: number | undefined };
  /** For `ulimit -u`, where the sandbox has a user of its own. */
  maxProcesses: number | undefined;
}

export interface Run {
  /** Also the lane of standard output. */
  id: number;
  /** Without it, standard error goes to standard output. */
  errorLane: number | undefined;
  /** Without it, standard input is closed. */
  inputLane: number | undefined;
  script: string;
  env: Record<string, string>;
  maxOutputBytes: number;
}

export type Exit = Omit<CommandResult, 'blockedHosts'> & { changes: Changes };

export type FileContent = FileRead<{ base64: string }>;

/** What the trusted side may ask of the runner. */
export interface Operations {
  setup(setup: Setup): { env: Record<string, string> };
  run(run: Run): Exit;
  processes(nothing: null): ProcessEntry[];
  stop(target: { id: number | undefined }): { gone: boolean };
  readFile(file: { path: string; maxBytes: number }): FileContent;
  writeFiles(files: { path: string; base64: string }[]): { refused: string | null; changes: Changes };
  realPaths(paths: string[]): string[];
  survey(paths: string[]): Surveyed[];
  trackChanges(shallow: string[]): void;
  dial(target: { lane: number; port: number }): void;
  ping(nothing: null): void;
}

export type Operation = keyof Operations;
export type Input<Op extends Operation> = Parameters<Operations[Op]>[0];
export type Output<Op extends Operation> = ReturnType<Operations[Op]>;

export interface Request<Op extends Operation = Operation> {
  request: number;
  op: Op;
  input: Input<Op>;
}

/** Lanes that the runner opens are numbered from here, and those of the trusted side stay below. */
export const FIRST_RUNNER_LANE = 2 ** 31;
/** The most processes that a reply lists. */
export const MAX_LISTED = 500;
