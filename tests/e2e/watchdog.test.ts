import t from 'tap';
import { outliveExecutor } from '../support/overdue.ts';
import { startStack } from '../support/stack.ts';
import { eventually } from '../support/wait.ts';

const stack = await startStack(t);

for (const signal of ['SIGSTOP', 'SIGKILL']) {
  t.test(`after ${signal} to the executor, an overdue command dies and the time limit is raised`, async (t) => {
    const { id, kill, left, sandboxes } = await outliveExecutor(stack, signal, { processSeconds: 8, taskSeconds: 40 });
    t.match(kill, { limitSeconds: 8, sandboxDestroyed: false });
    t.ok(kill.processes >= 3 && kill.ageSeconds >= 8);
    t.same(await left(), []);

    t.match(await stack.settled(id), { status: 'paused', escalation: { trigger: 'time_limit' } });
    await eventually('the sandboxes to go', async () => (await sandboxes()).length === 0);
    await stack.client.cancel(id);
    stack.services.executor.kill('SIGCONT');
  });
}
