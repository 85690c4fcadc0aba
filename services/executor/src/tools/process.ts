import { type ActionOf, submission } from '@opav/protocol';
import type { Stint } from '../stint.ts';
import type { BackgroundCommand } from '../workbench/background.ts';
import { doneWith } from '../workbench/command.ts';
import { type Done, failed, succeeded, type Tool } from './tool.ts';

const DEFAULT_WAIT_SECONDS = 30;

export const process: Tool<'process'> = {
  reach: 'world',
  inSandbox: true,
  async run(stint, action) {
    const { sandbox, processes } = await stint.workbench();
    const job = processes.get(action.id);
    if (!job) return failed(`There is no process ${action.id}. Start one with shell and background: true.`);
    const { background } = job;
    if (action.op === 'stop') await processes.stop(job);
    const done = background ? await attend(stint, background, action, sandbox.lost) : leftBehind(action);
    // The reply also brings word of the files that the process has changed.
    processes.saw((await sandbox.run(':')).processes);
    return done;
  },
};

function leftBehind({ op, id }: ActionOf<'process'>): Done {
  if (op === 'stop') return succeeded(`Process ${id} is stopped.`);
  return failed(
    `Process ${id} was left behind by a command, so it can only be stopped. Start it with background: true.`,
  );
}

async function attend(
  stint: Stint,
  job: BackgroundCommand,
  action: ActionOf<'process'>,
  lost: AbortSignal,
): Promise<Done> {
  const { op, id, input, until, seconds } = action;
  if (op === 'stop') return { outcome: 'ok', output: job.read(), notes: [`Process ${id} is stopped.`] };
  if (op === 'write' && job.result) return failed(`Process ${id} has ended, and takes no input.`);
  if (op === 'write' && input) job.command.write(input);
  if (op === 'write' && !input) job.command.endInput();

  const waits = op === 'wait' || until !== undefined || seconds !== undefined;
  const patience = Math.min(
    seconds ?? DEFAULT_WAIT_SECONDS,
    submission(stint.log.state).terms.limits.processSeconds + 5,
  );
  const over = AbortSignal.any([stint.signal, lost]);
  const inTime = !waits || (await job.wait(until, patience * 1000, over));
  const { result } = job;
  const output = job.read();
  if (result) return doneWith(stint, { output, result });
  if (inTime) return { outcome: 'ok', output };
  const notes = [
    `Process ${id} ${until ? 'has not printed that text' : 'is still running'} after ${patience} seconds.`,
  ];
  // A model can wait again. A supplied plan would go on as if the wait had succeeded.
  return { outcome: stint.task.steps ? 'failed' : 'ok', output, notes };
}
