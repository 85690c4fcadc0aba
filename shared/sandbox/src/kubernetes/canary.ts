import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { V1Pod } from '@kubernetes/client-node';
import { type Environment, messageOf, OpavError } from '@opav/protocol';
import { type Exec, outputOf } from '../container/exec.ts';
import { isLoopback, parseEntry, type Target } from '../gate/addresses.ts';
import { sandboxSettingsOf } from '../settings.ts';

/** A network plugin may take a moment to apply a policy to a new pod. */
const POLICY_WITHIN_MS = 5000;
const REACH_WITHIN_MS = 5000;

/** For `node -e`. It tries several times, so that a lost packet does not pass for a policy. */
const PROBE = `const [host, port] = process.argv.slice(1);
const end = (word) => { fs.writeSync(1, word); process.exit(); };
const attempt = () => net.connect({ host, port }, () => end('reached')).on('error', () => {});
(function next(left) { if (left === 0) end('blocked'); attempt(); setTimeout(next, 100, left - 1); })(4);`;

function undecided(cause: string): OpavError {
  return new OpavError(
    `Cannot tell whether the cluster enforces NetworkPolicy, so no command will run: ${cause}. ` +
      'Set OPAV_SANDBOX_CANARY to the host:port of a server of yours that this service and unrestricted pods can reach',
  );
}

/** The operator's canary, once this service has reached it: a dead one would look like a pod that is cut off. */
async function namedCanary(setting: string): Promise<Target & Disposable> {
  const { host, port } = parseEntry(setting) as Target;
  const socket = connect({ host, port });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(REACH_WITHIN_MS) });
    if (isLoopback(socket.remoteAddress ?? host)) throw new Error('no pod can reach a loopback address');
    return { host: socket.remoteAddress ?? host, port, [Symbol.dispose]() {} };
  } catch (error) {
    throw undecided(`the canary ${setting} is of no use (${messageOf(error)})`);
  } finally {
    socket.destroy();
  }
}

/** A listener of this service's own. Pods are sure to reach it only if it is in their cluster, or on their node. */
async function ownCanary(pod: V1Pod, env: Environment): Promise<Target & Disposable> {
  const own = Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ internal, scopeid }) => !internal && !scopeid)
    .map(({ address }) => address);
  const isInCluster = env.KUBERNETES_SERVICE_HOST && !env.KUBECONFIG;
  const host = isInCluster ? own[0] : own.find((address) => address === pod.status?.hostIP);
  if (!host) throw undecided('this service runs outside the cluster');
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, host), 'listening');
  return { host, port: (server.address() as AddressInfo).port, [Symbol.dispose]: () => void server.close() };
}

/** Many clusters accept a NetworkPolicy and ignore it. Throws unless the new pod really cannot reach a canary. */
export async function assertCutOff(pod: V1Pod, exec: Exec, node: string[], env: Environment): Promise<void> {
  const setting = sandboxSettingsOf(env).OPAV_SANDBOX_CANARY;
  using canary = await (setting ? namedCanary(setting) : ownCanary(pod, env));
  for (const end = performance.now() + POLICY_WITHIN_MS; performance.now() < end;) {
    const { stdout, complaint } = await outputOf(exec, [...node, '-e', PROBE, canary.host, `${canary.port}`]);
    if (stdout === 'blocked') return;
    if (stdout === 'reached') continue;
    throw new OpavError(
      `Node does not run in the sandbox's image (${complaint}). Set OPAV_RUNNER_IMAGE to an image with Node 22 or later`,
    );
  }
  throw new OpavError(
    `NetworkPolicy is not enforced in the namespace ${pod.metadata?.namespace}: a sandbox reached the canary at ` +
      `${canary.host}:${canary.port}, so no command will run. It needs a deny-all policy, and a network plugin that enforces it`,
  );
}
