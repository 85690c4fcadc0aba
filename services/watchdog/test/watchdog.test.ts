import { issueTicket, watchdogAlive } from '@opav/bus';
import { connectSandboxes, openTrialSandbox } from '@opav/sandbox';
import t from 'tap';
import { serviceInProcess, submitted, TERMS } from '../../../tests/support/in-process.ts';
import { startNats } from '../../../tests/support/nats.ts';
import { eventually } from '../../../tests/support/wait.ts';
import { start } from '../src/index.ts';
import { guardProcesses } from '../src/process-limit.ts';

async function watchdog(t, replicas = 1) {
  const nats = await startNats();
  // Teardowns run last to first, and a service stops in good order only while NATS answers.
  t.teardown(() => nats.kill());
  const services = [];
  for (let count = 0; count < replicas; count++)
    services.push(await serviceInProcess(t, 'watchdog', nats, process.env));
  await Promise.all(services.map(start));
  const { bus, logger } = services[0];
  const { driver, scope } = await connectSandboxes(process.env, bus.installation);
  return {
    nats,
    bus,
    driver,
    logger,
    scope,
    /** A task that an executor has claimed. */
    async running(id, terms = {}) {
      const log = await bus.follow(id);
      t.teardown(() => log[Symbol.dispose]());
      await log.append({ ...submitted(), terms: { ...TERMS, ...terms } });
      await log.append({ type: 'task.claimed', service: 'executor' });
      await issueTicket(bus, 'watchdog', log.state);
      return log;
    },
    async sandbox(labels) {
      const sandbox = await openTrialSandbox({ labels: { installation: bus.installation, ...labels } });
      t.teardown(() => sandbox.destroy());
      return sandbox;
    },
  };
}

const kills = (log) => log.events.filter((event) => event.type === 'process.killed');
const dog = await watchdog(t, 2);
t.jobs = 10;

t.test('announces itself', async (t) => {
  await t.resolves(watchdogAlive(dog.bus, dog.scope, AbortSignal.timeout(30_000)));
});

t.test('kills an overdue command with its late and detached children, and nothing younger', async (t) => {
  const log = await dog.running('overdue');
  const sandbox = await dog.sandbox({ task: 'overdue', processSeconds: 10 });
  const late = Promise.withResolvers();
  const overdue = sandbox.run('sleep 2; (setsid env -i sleep 601 &); nohup sleep 602 & echo; sleep 603', {
    onOutput: late.resolve,
  });
  await late.promise;
  await sandbox.run('setsid sleep 604 &');
  const result = await overdue;
  t.match(result, { killedAtLimit: true, exitCode: 137 });
  t.ok(result.snapshot.some(({ command }) => command === 'sleep 603'));
  await log.until(() => kills(log).length > 0);
  t.match(kills(log)[0], { limitSeconds: 10, sandboxDestroyed: false });
  t.ok(kills(log)[0].ageSeconds >= 10);
  t.notOk((await sandbox.processes()).some(({ command }) => /60[123]/.test(command)));

  await log.until(() => kills(log).length > 1);
  t.same(await sandbox.processes(), []);
  t.match(kills(log)[1], { processes: 1 }, 'the background process had its own full time');
  t.equal(new Set(kills(log).map(({ commandId }) => commandId)).size, kills(log).length, 'two replicas report once');
  t.equal((await sandbox.run('true')).exitCode, 0, 'the sandbox goes on');
});

t.test('a process that keeps replacing itself is as old as its command', async (t) => {
  const log = await dog.running('relay');
  const sandbox = await dog.sandbox({ task: 'relay', processSeconds: 3 });
  await sandbox.run(`echo 'sleep 0.3; setsid bash relay.sh &' > relay.sh; bash relay.sh`);
  await log.until(() => kills(log).length > 0);
  t.same(await sandbox.processes(), []);
});

t.test('destroys a sandbox whose processes it cannot kill', async (t) => {
  await using sandbox = await openTrialSandbox();
  const running = sandbox.run('sleep 600');
  const [stop, killed] = [new AbortController(), Promise.withResolvers()];
  const post = {
    driver: { ...dog.driver, kill: async () => {} },
    logger: dog.logger,
    onKill: (_, k) => killed.resolve(k),
  };
  void guardProcesses(post, { id: sandbox.id, labels: { task: 'stuck', processSeconds: 0.2 } }, stop.signal);
  await t.rejects(running, { name: 'SandboxLost' });
  t.match(await killed.promise, { sandboxDestroyed: true });
  stop.abort();
});

t.test('raises the time limit, and again when the grant has been used', async (t) => {
  const log = await dog.running('slow', { limits: { ...TERMS.limits, taskSeconds: 0.5 } });
  const { escalation } = await log.until((state) => state.open);
  t.match(escalation, { trigger: 'time_limit', summary: /run for 0\.5s/ });
  t.ok(log.state.clock.ms >= 500);
  await log.append({ type: 'escalation.decided', escalation: escalation.id, decision: 'approve', by: 'test' });
  await log.append({ type: 'task.claimed', service: 'executor' });
  await issueTicket(dog.bus, 'watchdog', log.state);
  t.match(await log.until((state) => state.open), { escalation: { details: { limitSeconds: 1 } } });
});

t.test('raises the cost limit when sandbox time uses it up', async (t) => {
  const log = await dog.running('dear', { sandboxUsdPerHour: 72_000 });
  t.match(await log.until((state) => state.open), { limit: 'costUsd', escalation: { trigger: 'cost' } });
});

t.test('removes a sandbox at its deadline, and none of another installation', async (t) => {
  await using foreign = await openTrialSandbox({ labels: { deadline: 1 } });
  const sandbox = await dog.sandbox({ task: 'kept' });
  await sandbox.setDeadline(Date.now() + 200);
  await t.rejects(sandbox.run('sleep 600'), { name: 'SandboxLost' });
  t.equal((await foreign.run('true')).exitCode, 0);
});

t.test('removes what an ended task has left', async (t) => {
  const log = await dog.running('over');
  const sandbox = await dog.sandbox({ task: 'over' });
  await log.until((state) => state.holders.watchdog);
  await Promise.all([t.rejects(sandbox.run('sleep 600'), { name: 'SandboxLost' }), log.fail('given up')]);
  await eventually(
    'its files to go',
    async () => !(await dog.driver.list(dog.bus.installation)).some(({ id }) => id === sandbox.id),
  );
});

t.test('kills with NATS down, and reports when it is back', async (t) => {
  const alone = await watchdog(t);
  const log = await alone.running('dark');
  const sandbox = await alone.sandbox({ task: 'dark', processSeconds: 1 });
  await alone.nats.kill();
  t.match(await sandbox.run('sleep 600'), { killedAtLimit: true });
  const restartedAt = new Date().toISOString();
  await alone.nats.start();
  await log.until(() => kills(log).length > 0);
  t.ok(kills(log)[0].killedAt <= restartedAt);
});
