import { checkSandbox, connectSandboxes, openTrialSandbox } from '@opav/sandbox';
import t from 'tap';
import { conformance } from '../../shared/sandbox/test/conformance/index.ts';
import { said } from '../../shared/sandbox/test/support.ts';
import { needsRigs, output } from '../rigs/cluster.ts';
import { startChild } from '../support/child.ts';
import { containerSandbox } from '../support/container-sandbox.ts';
import { scratch } from '../support/scratch.ts';
import { OPAV } from '../support/stack.ts';

const settings = { OPAV_SANDBOX: 'docker', OPAV_SANDBOX_IMAGE: process.env.TEST_SANDBOX_IMAGE };
const env = { ...process.env, ...settings };

t.test('conformance', needsRigs, (t) => conformance(t, settings));
t.test('as a container', needsRigs, (t) => containerSandbox(t, settings));

t.test('the engine holds a sandbox to its limits, and shares no path with it', needsRigs, async (t) => {
  const resources = { memoryMb: 128, cpus: 0.5 };
  await using sandbox = await openTrialSandbox({ env, resources });
  const [{ HostConfig, Mounts }] = JSON.parse(await output('docker', ['inspect', sandbox.id]));
  t.match(HostConfig, { Memory: 128 << 20, CpuQuota: 50_000, CpuPeriod: 100_000 });
  t.same(new Set(Mounts.map(({ Type }) => Type)), new Set(['volume']));
  t.match(await said(sandbox, 'ls /sys/class/net; grep CapBnd /proc/self/status'), /\blo\b.*CapBnd:\t0+$/s);
  t.notMatch(await said(sandbox, 'ls /sys/class/net'), /eth/);
  await sandbox.destroy();
  const volumes = await output('docker', ['volume', 'ls', '--quiet']);
  t.notOk(Mounts.some(({ Name }) => volumes.includes(Name)));
});

t.test('a look into a container', needsRigs, async (t) => {
  const { driver } = await connectSandboxes(env, 'looks');

  await t.test('does not fail while it is being removed', async (t) => {
    const sandbox = await openTrialSandbox({ env });
    const look = () => driver.processes(sandbox.id);
    let isGone = false;
    async function keepLooking() {
      while (!isGone) await look();
    }
    const removal = look().then(() => sandbox.destroy().finally(() => (isGone = true)));
    await t.resolves(Promise.all([removal, keepLooking(), keepLooking(), keepLooking()]));
    t.same(await look(), []);
  });

  await t.test('fails if it lives and cannot be entered', async (t) => {
    await using sandbox = await openTrialSandbox({ env });
    await output('docker', ['pause', sandbox.id]);
    await t.rejects(driver.processes(sandbox.id), { message: /is paused/ });
    await output('docker', ['unpause', sandbox.id]);
  });
});

t.test('a bad image is named, with the cause', needsRigs, async (t) => {
  const check = (OPAV_SANDBOX_IMAGE) => checkSandbox({ ...env, OPAV_SANDBOX_IMAGE });
  await t.rejects(check('no/Image'), { name: 'OpavError', message: /Cannot get the image no\/Image \(.*format/ });
  await t.rejects(check(`${env.OPAV_SANDBOX_IMAGE}-absent`), {
    name: 'OpavError',
    message: /-absent \(.*pull it yourself/,
  });
  await t.rejects(check(process.env.TEST_NATS_IMAGE), {
    name: 'OpavError',
    message: /cannot be a sandbox.*needs bash/,
  });
});

t.test('an engine that is not running is named', async (t) => {
  const dead = { ...settings, DOCKER_HOST: `unix://${scratch()}/docker.sock`, OPAV_HOME: scratch() };
  const { stdout } = await startChild(OPAV, ['doctor'], { env: dead }).done;
  t.match(stdout, /Cannot reach Docker \(.*docker\.sock\)\. Start it/);
});
