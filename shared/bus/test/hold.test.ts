import { NoRoom, OpavError, Setback, subjects } from '@opav/protocol';
import t from 'tap';
import { serviceInProcess, submitted } from '../../../tests/support/in-process.ts';
import { patiently, startNats } from '../../../tests/support/nats.ts';
import { eventually } from '../../../tests/support/wait.ts';
import { announceWatchdog, holdTasks, issueTicket, openBus, streams, watchdogAlive } from '../src/index.ts';

t.jobs = 8;

async function setUp(t) {
  const nats = await startNats();
  const bus = await openBus({ OPAV_NATS_URL: nats.url }, 'test');
  const logs = [];
  t.teardown(async () => {
    for (const log of logs) log[Symbol.dispose]();
    await bus[Symbol.asyncDispose]();
    await nats.kill();
  });
  return {
    bus,
    async queue(id) {
      const log = await bus.follow(id);
      logs.push(log);
      await log.append(submitted());
      await issueTicket(bus, 'executor', log.state);
      return log;
    },
    async replica(name, { slots = undefined, work = async () => {} } = {}) {
      const service = await serviceInProcess(t, name, nats);
      const held = [];
      await holdTasks(service, { slots }, async (log, signal) => {
        held.push({ log, signal });
        await work(log);
      });
      return { service, held, holding: (count) => eventually(`${count} tasks`, () => held[count - 1]) };
    },
  };
}

t.test('a full executor leaves tasks waiting, and a pause frees its slot', async (t) => {
  const { queue, replica } = await setUp(t);
  const [executor, planner] = [await replica('executor', { slots: 1 }), await replica('planner')];
  const [first, second] = [await queue('first'), await queue('second')];
  const { signal } = await planner.holding(1);
  t.same(
    executor.held.map(({ log }) => log.id),
    ['first'],
  );
  t.same(second.state.holders, {});
  await first.raise({ trigger: 'question', summary: 'Which?', details: {}, covers: [] });
  t.equal((await planner.holding(2)).log.id, 'second');
  t.ok(signal.aborted);
});

t.test('a task passes to another replica when its holder dies', async (t) => {
  const { queue, replica } = await setUp(t);
  const old = await replica('executor');
  await queue('orphan');
  await old.holding(1);
  const heir = await replica('executor');
  await old.service.bus.nats.close();
  t.equal((await heir.holding(1)).log.id, 'orphan');
});

t.test('a holder that was replaced can append no more', async (t) => {
  const { queue, replica } = await setUp(t);
  const old = await replica('executor');
  const heir = await queue('fenced');
  const { log, signal } = await old.holding(1);
  await heir.append({ type: 'task.claimed', service: 'executor' });
  await t.rejects(log.append({ type: 'action.started', call: '1' }), { name: 'StintOver' });
  t.ok(signal.aborted);
});

t.test('a service that stops hands its tasks back, and their clocks stand', async (t) => {
  const { queue, replica } = await setUp(t);
  const old = await replica('executor');
  const log = await queue('handed');
  await old.holding(1);
  await old.service.stop();
  await log.catchUp();
  t.equal(log.state.clock.since, undefined);
  t.equal((await (await replica('executor')).holding(1)).log.id, 'handed');
});

t.test('a passing error is tried again, and an OpavError fails the task', async (t) => {
  const { queue, replica } = await setUp(t);
  const errors = [new Error('a hiccup'), new OpavError('No space left on device'), new OpavError('No such repository')];
  const executor = await replica('executor', { work: () => Promise.reject(errors.shift()) });
  const log = await queue('faulty');
  t.match(await log.until((state) => state.ended), { status: 'failed', reason: 'No such repository' });
  t.equal(executor.held.length, 3);
});

t.test('a setback fails the task only when it keeps coming back', async (t) => {
  const { queue, replica } = await setUp(t);
  const executor = await replica('executor', { work: () => Promise.reject(new Setback('It was killed')) });
  const log = await queue('unlucky');
  t.match(await log.until((state) => state.ended), { status: 'failed', reason: 'It was killed' });
  t.equal(executor.held.length, 4);
});

t.test('a first setback does not fail a task whose earlier holders died', async (t) => {
  const { queue, replica } = await setUp(t);
  const log = await queue('battered');
  for (let crash = 0; crash < 3; crash++) await log.append({ type: 'task.claimed', service: 'executor' });
  const mishaps = [new Setback('It was killed')];
  const work = async () => mishaps.length > 0 && Promise.reject(mishaps.pop());
  const executor = await replica('executor', { work });
  t.equal((await executor.holding(2)).log.state.ended, undefined);
});

t.test('tries that came before some progress do not count against a later fault', async (t) => {
  const { queue, replica } = await setUp(t);
  const log = await queue('recovered');
  for (let crash = 0; crash < 9; crash++) await log.append({ type: 'task.claimed', service: 'executor' });
  const mishaps = [new Error('The disk hiccuped')];
  async function work(held) {
    if (mishaps.length === 0) return;
    await held.append({ type: 'task.kept', service: 'executor' });
    throw mishaps.pop();
  }
  const executor = await replica('executor', { work });
  t.equal((await executor.holding(2)).log.state.ended, undefined);
});

t.test('a task that finds no room waits, more often than any error is tried', async (t) => {
  const { queue, replica } = await setUp(t);
  const executor = await replica('executor', { work: () => Promise.reject(new NoRoom('The quota is full')) });
  const log = await queue('crowded');
  await executor.holding(12);
  await log.catchUp();
  t.equal(log.state.ended, undefined);
  t.ok(log.events.some(({ type, reason }) => type === 'task.delayed' && reason === 'The quota is full'));
});

t.test('a task that crashes each holder comes to an end', async (t) => {
  const { queue, replica } = await setUp(t);
  const log = await queue('poison');
  for (let crash = 0; crash < 10; crash++) await log.append({ type: 'task.claimed', service: 'executor' });
  const executor = await replica('executor');
  t.match(await log.until((state) => state.ended), { status: 'failed', reason: /executor gave up.*crashed each time/ });
  t.same(executor.held, []);
});

t.test('the deaths of holders that wait for another service do not add up', async (t) => {
  const { queue, replica } = await setUp(t);
  const log = await queue('patient');
  for (let death = 0; death < 9; death++) {
    for (const service of ['executor', 'verifier']) await log.append({ type: 'task.claimed', service });
  }
  await replica('executor');
  await replica('verifier');
  await log.until((state) => state.stalls.verifier === 1);
  t.equal(log.state.stalls.executor, 10, 'but those of the service whose turn it is do');
});

t.test("a service's ticket that NATS has lost is issued again", async (t) => {
  const { bus, queue, replica } = await setUp(t);
  await replica('executor');
  await queue('forgotten');
  const lose = () => bus.manager.streams.purge(streams.work, { filter: subjects.work('planner', '>') });
  await eventually('a ticket to lose', async () => (await lose()).purged === 1);
  t.equal((await (await replica('planner')).holding(1)).log.id, 'forgotten');
});

t.test('a ticket that comes back from the dead is dropped', async (t) => {
  const { bus, queue, replica } = await setUp(t);
  const [ended, resumed, held] = [await queue('ended'), await queue('resumed'), await queue('held')];
  await ended.fail('over');
  await resumed.raise({ trigger: 'question', summary: 'Which?', details: {}, covers: [] });
  await resumed.append({
    type: 'escalation.decided',
    escalation: resumed.state.open.escalation.id,
    decision: 'approve',
  });
  await held.append({ type: 'task.claimed', service: 'executor' });
  const successor = await bus.jetstream.publish(subjects.work('executor', 'held.0'));
  const executor = await replica('executor');
  await executor.holding(1);
  const queued = async () => (await patiently(() => bus.manager.streams.info(streams.work))).state;
  await eventually('the three old tickets to go', async () => (await queued()).first_seq === successor.seq);
  t.same(
    executor.held.map(({ log }) => log.id),
    ['held'],
  );
});

t.test('only a watchdog of the same backend lets work start', async (t) => {
  const { bus } = await setUp(t);
  const stop = new AbortController();
  announceWatchdog(bus, 'here', stop.signal);
  await t.resolves(watchdogAlive(bus, 'here', AbortSignal.timeout(30_000)));
  await t.rejects(watchdogAlive(bus, 'elsewhere', AbortSignal.timeout(700)));
  stop.abort();
});
