import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkSandbox, openTrialSandbox } from '@opav/sandbox';
import t from 'tap';
import { conformance } from '../../shared/sandbox/test/conformance/index.ts';
import { serve } from '../../shared/sandbox/test/support.ts';
import { kubectl, needsRigs, sandboxNamespace } from '../rigs/cluster.ts';
import { containerSandbox } from '../support/container-sandbox.ts';
import { scratch } from '../support/scratch.ts';
import { eventually } from '../support/wait.ts';

t.test('pods as sandboxes', needsRigs, async (t) => {
  const namespace = await sandboxNamespace(t);
  const settings = {
    OPAV_SANDBOX: 'kubernetes',
    OPAV_SANDBOX_IMAGE: process.env.TEST_SANDBOX_IMAGE,
    OPAV_SANDBOX_NAMESPACE: namespace,
    OPAV_SANDBOX_CANARY: process.env.TEST_CANARY ?? '',
  };
  const env = { ...process.env, ...settings };
  const refuses = (t, more, message) => t.rejects(checkSandbox({ ...env, ...more }), { name: 'OpavError', message });

  await t.test('conformance', (t) => conformance(t, settings));
  await t.test('as a container', (t) => containerSandbox(t, settings));

  await t.test('faults are named', { jobs: 4 }, async (t) => {
    t.test('a pod that is evicted for its files', async (t) => {
      await using sandbox = await openTrialSandbox({ env, resources: { diskMb: 20 } });
      // The runner kills the command, but nobody deletes the file.
      await sandbox.run('fallocate -l 40M big');
      await t.rejects(
        sandbox.run('sleep 290').then(() => sandbox.run('sleep 290')),
        { message: /evicted it for using too much disk space/ },
      );
    });

    t.test('a full quota is waited for, and one that is too small is not', async (t) => {
      const OPAV_SANDBOX_NAMESPACE = await sandboxNamespace(t);
      const inside = (...args) => kubectl(['-n', OPAV_SANDBOX_NAMESPACE, ...args]);
      await inside('create', 'quota', 'small', '--hard=pods=1,limits.memory=5Gi');
      await inside('wait', 'quota/small', '--for=jsonpath={.status.used.pods}=0', '--timeout=120s');
      const open = (more = {}, resources = {}) =>
        openTrialSandbox({ env: { ...env, OPAV_SANDBOX_NAMESPACE, ...more }, resources });
      await t.rejects(open({}, { memoryMb: 6000 }), { name: 'OpavError', message: /exceeded quota/ });

      await using first = await open();
      const backstop = await inside('get', 'pod', first.id, '-o', 'jsonpath={.spec.activeDeadlineSeconds}');
      t.ok(backstop > 600 && backstop <= 4800, `the pod has a deadline of its own: ${backstop}`);
      await t.rejects(open({ OPAV_SANDBOX_START_SECONDS: '1' }), { name: 'NoRoom' });
      await t.rejects(
        open({}, { memoryMb: 6000 }),
        { name: 'OpavError', message: /exceeded quota/ },
        'while in use too',
      );
      const [second] = await Promise.all([open(), first.destroy()]);
      t.equal((await second.run('true')).exitCode, 0);
      await second.destroy();
    });

    t.test('a policy that is not enforced', async (t) => {
      const OPAV_SANDBOX_NAMESPACE = await sandboxNamespace(t, { enforced: false });
      await refuses(t, { OPAV_SANDBOX_NAMESPACE }, /^NetworkPolicy is not enforced in the namespace opav-test/);
    });

    t.test('a canary that proves nothing', async (t) => {
      const { port } = await serve(t);
      await refuses(t, { OPAV_SANDBOX_CANARY: `127.0.0.1:${port}` }, /^Cannot tell whether .* loopback/);
    });

    t.test('an image that does not exist', (t) =>
      refuses(t, { OPAV_SANDBOX_IMAGE: `${env.OPAV_SANDBOX_IMAGE}-absent` }, /the image \S+-absent cannot be pulled/),
    );

    t.test('a bad image', async (t) => {
      await refuses(t, { OPAV_SANDBOX_IMAGE: 'No/Image::' }, /the image No\/Image:: cannot be pulled/);
      await refuses(t, { OPAV_SANDBOX_IMAGE: process.env.TEST_NATS_IMAGE }, /does not run .*It needs bash/);
      await refuses(t, { OPAV_SANDBOX_IMAGE: process.env.TEST_BARE_IMAGE }, /Set OPAV_RUNNER_IMAGE/);
    });

    t.test('a pod that no node can take', async (t) => {
      const nowhere = { OPAV_SANDBOX_POD: '{"nodeSelector": {"pool": "none"}}', OPAV_SANDBOX_START_SECONDS: '20' };
      await refuses(t, nowhere, /no node can take its pod \(.*selector/);
    });

    t.test('a namespace that is missing', (t) =>
      refuses(t, { OPAV_SANDBOX_NAMESPACE: 'absent' }, /"absent" not found/),
    );
  });

  await t.test('missing rights are named', async (t) => {
    const admin = process.env.KUBECONFIG;
    const limited = join(scratch(), 'kubeconfig');
    writeFileSync(limited, readFileSync(admin));
    const token = await kubectl(['create', 'token', 'default', '-n', namespace]);
    await kubectl(['--kubeconfig', limited, 'config', 'set-credentials', 'limited', '--token', token]);
    await kubectl(['--kubeconfig', limited, 'config', 'set-context', '--current', '--user', 'limited']);
    const asLimited = async (message) => {
      process.env.KUBECONFIG = limited;
      await refuses(t, {}, message).finally(() => (process.env.KUBECONFIG = admin));
    };
    await asLimited(/cannot create resource "pods"/);
    await kubectl(['create', 'role', 'pods', '-n', namespace, '--verb=create,get,delete', '--resource=pods']);
    await kubectl([
      'create',
      'rolebinding',
      'pods',
      '-n',
      namespace,
      '--role=pods',
      `--serviceaccount=${namespace}:default`,
    ]);
    const mayCreate = ['auth', 'can-i', 'create', 'pods', '-n', namespace, '--kubeconfig', limited];
    await eventually('the role to hold', () => kubectl(mayCreate).catch(() => false));
    await asLimited(/needs "get" and "create" on pods\/exec/);
  });

  await t.resolves(
    eventually('every pod to go', async () => !(await kubectl(['get', 'pods', '-n', namespace, '-oname']))),
  );
});
