import { connectSandboxes } from '@opav/sandbox';
import { RUNNER } from '../../shared/sandbox/test/support.ts';
import { makeRepo } from './repo.ts';
import { eventually } from './wait.ts';

/**
 * Submits a task whose command hangs with children that have left its session, sends the executor `signal` once they
 * run, and waits for the watchdog's report. `left` gives the processes that the backend still shows.
 */
export async function outliveExecutor(stack, signal, limits) {
  const { driver } = await connectSandboxes({ ...process.env, ...stack.env }, stack.client.bus.installation);
  // Frozen too, the runner cannot kill ahead of a watchdog that is slow on a busy machine.
  const freeze = signal === 'SIGSTOP' ? `kill -STOP ${RUNNER}; ` : '';
  const command = `${freeze}(setsid env -i sleep 7001 &); nohup sleep 7002 & sleep 7003`;
  const task = { repo: makeRepo().path, task: 'Hang', checks: { test: 'true' }, limits };
  const id = await stack.client.submit({ ...task, steps: [{ action: 'shell', command }] });
  const sandboxes = async () =>
    (await driver.list(stack.client.bus.installation)).filter(({ labels }) => labels.task === id);
  async function left() {
    const working = (await sandboxes()).filter(({ labels }) => labels.role === 'work');
    const processes = await Promise.all(working.map((sandbox) => driver.processes(sandbox.id)));
    return processes.flat().filter((entry) => /^sleep 700/.test(entry.command));
  }
  await stack.event(id, 'action.started');
  await eventually('the command to run', async () => (await left()).length === 3);
  stack.services.executor.kill(signal);
  return { id, left, sandboxes, kill: await stack.event(id, 'process.killed') };
}
