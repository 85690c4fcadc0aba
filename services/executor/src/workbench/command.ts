import { submission } from '@opav/protocol';
import { type Output, OutputCapture, oneLine } from '@opav/rules';
import { type CommandOptions, type CommandResult, describeExcess, type Sandbox } from '@opav/sandbox';
import type { Stint } from '../stint.ts';
import type { Done } from '../tools/tool.ts';

const KILL_REPORT_MS = 3000;
const SNAPSHOT_ROWS = 15;

interface Ran {
  output: Output;
  result: CommandResult;
}

/** Runs a command to its end. Its output is redacted and bounded as it comes, so no more than that is ever held. */
export async function runCommand(
  stint: Stint,
  sandbox: Sandbox,
  script: string,
  options?: CommandOptions,
): Promise<Ran> {
  const capture = new OutputCapture(stint.redactor);
  const since = stint.log.events.length;
  const onOutput = (chunk: Buffer) => capture.write(chunk);
  const command = sandbox.start(script, { ...options, mergeOutput: true, signal: stint.signal, onOutput });
  const result = await command.result;
  if (result.killedAtLimit) await killReported(stint, since);
  return { output: capture.end(), result };
}

/** The command's failure may end the task, after which the watchdog could no longer record the kill. */
async function killReported(stint: Stint, since: number): Promise<void> {
  const { log, signal } = stint;
  await stint.watchdogAlive();
  const isReported = () => log.events.slice(since).some(({ type }) => type === 'process.killed');
  await log.until(isReported, AbortSignal.any([signal, AbortSignal.timeout(KILL_REPORT_MS)])).catch(() => {});
  signal.throwIfAborted();
}

/** The result of an action whose command has ended. */
export function doneWith(stint: Stint, { output, result }: Ran): Done {
  return {
    outcome: result.exitCode === 0 ? 'ok' : 'failed',
    output,
    command: result,
    notes: describeEnd(stint, result),
  };
}

/** How a command ended, in words for the model. Nothing for a plain success. */
export function describeEnd({ log, redactor }: Stint, result: CommandResult): string[] {
  const { exitCode, killedAtLimit, snapshot, outOfMemory, droppedBytes } = result;
  const lines: string[] = [];
  if (droppedBytes > 0) {
    const mebibytes = Math.ceil(droppedBytes / 2 ** 20);
    lines.push(`The output was too large, and ${mebibytes} MiB of it were dropped unread. Filter it, or print less.`);
  }
  if (killedAtLimit) {
    const { processSeconds } = submission(log.state).terms.limits;
    const rows = snapshot
      .slice(0, SNAPSHOT_ROWS)
      .map(
        ({ pid, ageSeconds, command }) =>
          `${pid}\t${Math.round(ageSeconds)}s\t${oneLine(redactor.redact(command).text)}`,
      );
    lines.push(
      `Killed at the limit of ${processSeconds} seconds, with all that it started. If it hung, find out why; otherwise split the work. Its processes were:`,
      'PID\tAGE\tCOMMAND',
      ...rows,
    );
  }
  if (outOfMemory)
    lines.push('The sandbox ran out of memory, and a process was killed. Use fewer workers or less data.');
  if (result.exceeded) lines.push(describeExcess(result.exceeded));
  if (exitCode !== 0) lines.push(`Exit status ${exitCode}.`);
  return lines;
}
