import type { Readable, Writable } from 'node:stream';

const MAX_OUTPUT_BYTES = 32 << 20;
const WITHIN_MS = 15_000;

/** A program that the backend has started in a container. Its output ends when it does, or when the link breaks. */
export interface Execution {
  stdin: Writable;
  stdout: Readable;
  /** The start of what it has written to standard error, or of why it could not run. */
  complaint(): string;
  /** Drops the link. The program goes on. */
  close(): void;
}

/** Starts a program in one container. */
export type Exec = (command: string[]) => Promise<Execution>;

/** Runs a short program, and gives what it printed. It shares its container with the model's code, so both are bounded. */
export async function outputOf(exec: Exec, command: string[]): Promise<{ stdout: string; complaint: string }> {
  const execution = await exec(command);
  using _overdue = setTimeout(() => execution.stdout.destroy(new Error('the sandbox did not answer')), WITHIN_MS);
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of execution.stdout) {
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) throw new Error('the sandbox sent too much');
      chunks.push(chunk);
    }
    return { stdout: Buffer.concat(chunks).toString(), complaint: execution.complaint() };
  } finally {
    execution.close();
  }
}
