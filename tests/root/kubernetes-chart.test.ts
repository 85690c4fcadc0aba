import { connectClient } from '@opav/bus';
import { connect } from 'nats';
import t from 'tap';
import { RUNNER } from '../../shared/sandbox/test/support.ts';
import { kubectl, needsRigs } from '../rigs/cluster.ts';
import { GIT_TOKEN, REPO, releaseNamespace, surroundings } from '../rigs/release.ts';
import { FIX } from '../support/repo.ts';
import { eventually } from '../support/wait.ts';

const PATIENCE_MS = 300_000;
const WAIT = ['--wait', '--timeout=5m'];
/** A step that runs until the test lets it end. */
const HOLD = { action: 'shell', command: 'mkfifo /tmp/hold && cat /tmp/hold' };

t.test('the chart, on a real cluster', needsRigs, async (t) => {
  const release = await releaseNamespace(t);
  const { sandboxes } = release;
  await release.kubectl(['create', '-f', '-'], surroundings());
  await release.helm('install', 'opav', ...WAIT);
  await release.kubectl(['wait', '--for=condition=Ready', 'pod/world', '--timeout=5m']);
  const roles = await release.reachNats();
  const client = await connectClient(roles.submitter.env);
  t.teardown(() => client.close());

  const podsIn = async (namespace, ...more) =>
    JSON.parse(await kubectl(['-n', namespace, 'get', 'pods', '-o', 'json', ...more])).items;
  const podsOf = (service) => podsIn(release.namespace, '-l', `app.kubernetes.io/component=${service}`);
  const git = (command) =>
    release.kubectl([
      'exec',
      'world',
      '--',
      'sh',
      '-c',
      `cd $(mktemp -d) && git clone -q "$0" . && ${command}`,
      REPO.replace('world', `opav:${GIT_TOKEN}@localhost`),
    ]);
  const noPodIsLeft = () =>
    eventually('the sandboxes to go', async () => (await podsIn(sandboxes)).length === 0, PATIENCE_MS);
  const submit = (id, steps, more = {}) =>
    client.submit({ id, repo: REPO, task: `Mend the sum, ${id}`, steps, ...more });

  async function eventsUntil(id, isEnough) {
    using log = await client.watch(id);
    await log.until(({ ended }) => isEnough(log.events) || Boolean(ended), AbortSignal.timeout(PATIENCE_MS));
    if (!isEnough(log.events)) throw new Error(`Task ${id} ended too soon: ${log.state.ended.reason}`);
    return [...log.events];
  }
  const ofType = (events, type) => events.filter((event) => event.type === type);

  /** Waits until `HOLD` runs in a pod other than `former`, and returns a way to run commands there. */
  const heldIn = (former = undefined) =>
    eventually(
      'the step to run',
      async () => {
        for (const { metadata } of await podsIn(sandboxes, '--field-selector=status.phase=Running')) {
          const run = (command) => kubectl(['-n', sandboxes, 'exec', metadata.name, '--', 'bash', '-c', command]);
          if (metadata.name === former?.name) continue;
          if (
            await run('test -p /tmp/hold').then(
              () => true,
              () => false,
            )
          )
            return { name: metadata.name, run };
        }
      },
      PATIENCE_MS,
    );

  await t.test('a plain client submits, another approves, and the verified branch is on the git server', async (t) => {
    const [submitter, decider] = await Promise.all(
      [roles.submitter, roles.decider].map(({ options }) => connect(options)),
    );
    t.teardown(() => Promise.all([submitter.close(), decider.close()]));
    const next = async (subscription) => (await subscription[Symbol.asyncIterator]().next()).value.json();
    const raised = next(decider.subscribe('opav.escalations.*', { max: 1 }));
    const ended = next(submitter.subscribe('opav.results.first', { max: 1 }));
    await decider.flush();
    submitter.publish('opav.tasks.submit', JSON.stringify({ id: 'first', repo: REPO, task: 'Mend add' }));

    const escalation = await Promise.race([raised, ended]);
    if (!t.match(escalation, { task: 'first', trigger: 'question' }, escalation.reason)) return;
    const decision = JSON.stringify({ escalation: escalation.id, decision: 'approve' });
    await t.rejects(submitter.request('opav.decisions', decision, { timeout: 60_000 }), /Permissions Violation/);
    t.same((await decider.request('opav.decisions', decision, { timeout: 60_000 })).json(), { ok: true });

    const result = await ended;
    t.match(
      result,
      { status: 'succeeded', verification: { functional: { passed: true, proved: true } } },
      result.reason,
    );
    t.equal(await git(`git rev-parse origin/${result.branch}`), result.commit);
    t.match(await git(`git show origin/${result.branch}:add.js`), 'a + b');
    await noPodIsLeft();
  });

  await t.test('a repository outside the policy is rejected', async (t) => {
    const id = await client.submit({ repo: 'http://world:8000/other/app.git', task: 'Mend add' });
    t.match(await client.result(id), { status: 'rejected', reason: /repo/ });
  });

  await t.test('each service has only its own secrets and rights', async (t) => {
    const expected = {
      planner: ['the-model-key'],
      executor: [GIT_TOKEN, 'the-task-secret', 'serviceaccount'],
      verifier: [GIT_TOKEN, 'the-task-secret', 'serviceaccount'],
      watchdog: ['serviceaccount'],
      escalation: [],
    };
    const all = [...new Set(Object.values(expected).flat())];
    const look = 'env; cat /etc/opav/git/credentials; ls /var/run/secrets/kubernetes.io; true';
    for (const [service, wanted] of Object.entries(expected)) {
      const held = await release.kubectl(['exec', `deployment/opav-${service}`, '--', 'sh', '-c', look]);
      t.same(
        all.filter((secret) => held.includes(secret)),
        wanted,
        service,
      );
    }
    const may = (service, namespace, ...what) =>
      kubectl([
        'auth',
        'can-i',
        ...what,
        '-n',
        namespace,
        `--as=system:serviceaccount:${release.namespace}:opav-${service}`,
      ]).catch(() => 'no');
    t.equal(await may('executor', sandboxes, 'create', 'pods'), 'yes');
    t.equal(await may('executor', release.namespace, 'create', 'pods'), 'no');
    t.equal(await may('executor', sandboxes, 'get', 'secrets'), 'no');
    t.equal(await may('watchdog', sandboxes, 'create', 'pods'), 'no');
  });

  await t.test("with the executor's pod frozen, the watchdog kills an overdue process", async (t) => {
    const [{ metadata }] = await podsOf('executor');
    const [, pid] = /"pid":(\d+)/.exec(await release.kubectl(['logs', metadata.name]));
    const inExecutor = (command) => release.kubectl(['exec', metadata.name, '--', 'sh', '-c', command]);
    const withoutBackstop = { ...HOLD, command: `kill -STOP ${RUNNER}; ${HOLD.command}` };
    const id = await submit('frozen', [withoutBackstop], { limits: { processSeconds: 20 } });
    await eventsUntil(id, (events) => ofType(events, 'action.started').length > 0);
    const sandbox = await heldIn();
    await inExecutor(`kill -STOP ${pid}`);

    const events = await eventsUntil(id, (events) => ofType(events, 'process.killed').length > 0);
    t.match(ofType(events, 'process.killed'), [{ limitSeconds: 20, sandboxDestroyed: false }]);
    t.notMatch(await sandbox.run('cat /proc/[0-9]*/cmdline; true'), /cat\0\/tmp\/hold/);
    t.match(await inExecutor(`cat /proc/${pid}/status`), /State:\s+T/, 'the executor was frozen throughout');
    await client.cancel(id);
    await inExecutor(`kill -CONT ${pid}`);
    await noPodIsLeft();
  });

  await t.test("with the executor's pod deleted, another replica finishes the task", async (t) => {
    const id = await submit('deleted', [FIX, HOLD]);
    const first = await heldIn();
    const [{ metadata }] = await podsOf('executor');
    await release.kubectl(['delete', 'pod', metadata.name, '--grace-period=1', '--wait=false']);
    const second = await heldIn(first);
    await second.run('echo > /tmp/hold');

    const result = await client.result(id, AbortSignal.timeout(PATIENCE_MS));
    t.equal(result.status, 'succeeded', result.reason);
    t.match(await git(`git show origin/${result.branch}:add.js`), 'a + b', 'the edit from before is there');
    const isGone = async () => (await podsOf('executor')).every((pod) => pod.metadata.name !== metadata.name);
    await t.resolves(eventually('the old pod to go', isGone, PATIENCE_MS));
    await noPodIsLeft();
  });

  await t.test('an upgrade during a task loses nothing', async (t) => {
    const before = await podsIn(
      release.namespace,
      '-l',
      'app.kubernetes.io/component notin (nats),app.kubernetes.io/name=opav',
    );
    const id = await submit('upgraded', [HOLD, FIX]);
    const sandbox = await heldIn();
    await release.helm('upgrade', 'opav', '--set=env.OPAV_RETENTION_DAYS=31', '--set=executor.replicas=2');
    const isStopping = async () => {
      const staying = (await podsIn(release.namespace)).filter(({ metadata }) => !metadata.deletionTimestamp);
      return !staying.some((pod) => before.some(({ metadata }) => metadata.uid === pod.metadata.uid));
    };
    await eventually('every old pod to be told to stop', isStopping, PATIENCE_MS);
    await sandbox.run('echo went on through the upgrade > /tmp/hold');

    const result = await client.result(id, AbortSignal.timeout(PATIENCE_MS));
    t.equal(result.status, 'succeeded', result.reason);
    const { events } = await client.record(id);
    t.match(ofType(events, 'action.finished')[0], { outcome: 'ok', observation: /went on through the upgrade/ });
    const started = ofType(events, 'action.started').map(({ call }) => call);
    t.same(started, [...new Set(started)], 'no step ran twice');
    t.equal(await release.password('nats-submitter'), roles.submitter.options.pass);
    await noPodIsLeft();
  });

  await t.test('where sandboxes can reach the network, no command runs', async (t) => {
    const spec = { podSelector: {}, policyTypes: ['Egress'], egress: [{}] };
    const policy = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name: 'open' }, spec };
    await kubectl(['-n', sandboxes, 'create', '-f', '-'], policy);
    const id = await submit('open', [{ action: 'shell', command: 'echo ran' }]);
    t.match(await client.result(id, AbortSignal.timeout(PATIENCE_MS)), {
      status: 'failed',
      reason: /NetworkPolicy/,
      steps: 0,
    });
    await noPodIsLeft();
  });
});
