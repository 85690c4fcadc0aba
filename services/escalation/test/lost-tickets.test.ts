import { buckets, holdTasks, Roster, streams, Table } from '@opav/bus';
import t from 'tap';
import { natsWithClient, serviceInProcess, submitted } from '../../../tests/support/in-process.ts';
import { patiently } from '../../../tests/support/nats.ts';
import { eventually } from '../../../tests/support/wait.ts';
import { runOutbox } from '../src/outbox.ts';

t.test('tasks go on when NATS loses the whole work queue', async (t) => {
  const { nats, bus } = await natsWithClient(t);
  const roll = () => new Table(bus, buckets.internal).keys('stint.>');
  await runOutbox(await serviceInProcess(t, 'escalation', nats));
  using logs = new DisposableStack();
  async function submit(id) {
    const log = logs.use(await bus.follow(id));
    await log.append(submitted());
    await eventually(`${id} to be enrolled`, async () => (await roll()).includes(`stint.${id}.0`));
    return log;
  }
  const pause = (log) => log.raise({ trigger: 'question', summary: '?', details: {}, covers: [] });
  await submit('new');
  await (await submit('ended')).fail('over');
  await pause(await submit('paused'));
  const resumed = await submit('resumed');
  await pause(resumed);
  await resumed.append({
    type: 'escalation.decided',
    escalation: resumed.state.open.escalation.id,
    decision: 'approve',
  });
  await eventually('the next stint', () =>
    patiently(() => bus.manager.streams.getMessage(streams.work, { last_by_subj: 'opav.work.executor.resumed.1' })),
  );
  await bus.manager.streams.purge(streams.work);

  const held = [];
  await holdTasks(await serviceInProcess(t, 'executor', nats), {}, async ({ id }) => void held.push(id));
  await eventually('both tasks to be held', () => held.length === 2);
  t.same(held.sort(), ['new', 'resumed']);
  t.same(await new Roster(bus).call(bus.closed), [], 'a task that has its ticket gets no other');
  t.same((await roll()).sort(), ['stint.new.0', 'stint.resumed.1'], 'stints that are over cost nothing more');
});
