import { PassThrough } from 'node:stream';
import * as k8s from '@kubernetes/client-node';
import { messageOf, NoRoom, OpavError } from '@opav/protocol';
import { complaints } from '../complaints.ts';
import type { Exec } from '../container/exec.ts';
import { isQuotaFull } from './quota.ts';

const ANSWER_WITHIN_MS = 15_000;
/** A client certificate may be renewed on disk, and a pool of connections holds on to the one that it began with. */
const POOL_MS = 600_000;

export const CONTAINER = 'sandbox';

/** The pods of one namespace. A refusal is an `OpavError`; any other error may pass. */
export interface Cluster {
  server: string;
  namespace: string;
  create(pod: k8s.V1Pod): Promise<void>;
  read(name: string): Promise<k8s.V1Pod | undefined>;
  list(labelSelector: string): Promise<k8s.V1Pod[]>;
  annotate(name: string, annotations: Record<string, string>): Promise<void>;
  delete(name: string): Promise<void>;
  /** What the cluster has noted about a pod. They only add detail, so no right to read them is needed. */
  events(name: string): Promise<k8s.CoreV1Event[]>;
  exec(name: string): Exec;
}

function loadConfig(): { config: k8s.KubeConfig; server: string } {
  const config = new k8s.KubeConfig();
  try {
    config.loadFromDefault();
    const server = config.getCurrentCluster()?.server;
    // With nothing configured, the client falls back on a port of this machine that could be anybody's.
    if (!server || server === 'http://localhost:8080') throw new Error('none is configured');
    return { config, server };
  } catch (error) {
    throw new OpavError(`Cannot find a Kubernetes cluster (${messageOf(error)}). Set KUBECONFIG`);
  }
}

/** The stock client has no time-out, and makes a new connection for each request. */
function apiOf(config: k8s.KubeConfig, server: string): k8s.CoreV1Api {
  let pool: { dispatcher: ReturnType<k8s.RequestContext['getDispatcher']>; until: number } | undefined;
  async function applySecurityAuthentication(request: k8s.RequestContext): Promise<void> {
    await config.applySecurityAuthentication(request);
    if (!pool || pool.until < Date.now()) pool = { dispatcher: request.getDispatcher(), until: Date.now() + POOL_MS };
    if (pool.dispatcher) request.setDispatcher(pool.dispatcher);
    request.setSignal(AbortSignal.timeout(ANSWER_WITHIN_MS));
  }
  const authMethods = { default: { getName: () => 'kubeconfig', applySecurityAuthentication } };
  return new k8s.CoreV1Api(
    k8s.createConfiguration({ baseServer: new k8s.ServerConfiguration(server, {}), authMethods }),
  );
}

function reasonOf({ body, code }: k8s.ApiException<unknown>): string {
  try {
    return (typeof body === 'string' ? JSON.parse(body) : body).message;
  } catch {
    return `status ${code}`;
  }
}

export function connectCluster(namespace: string): Cluster {
  const { config, server } = loadConfig();
  const api = apiOf(config, server);
  const executions = new k8s.Exec(config);

  function fail(error: unknown): never {
    if (!(error instanceof k8s.ApiException)) {
      throw new Error(`Cannot reach Kubernetes at ${server} (${messageOf((error as Error).cause ?? error)})`);
    }
    const reason = reasonOf(error);
    if (isQuotaFull(reason)) throw new NoRoom(`The sandboxes' ResourceQuota is full (${reason})`);
    const mayPass = error.code === 409 || error.code >= 429 || /status unknown for quota/.test(reason);
    if (mayPass) throw new Error(`Kubernetes could not do it now: ${reason}`);
    const remedy = /cannot \w+ resource/.test(reason) ? '. Give that account the rights in docs/kubernetes.md' : '';
    throw new OpavError(`Kubernetes refused: ${reason}${remedy}`);
  }
  const unlessMissing = (error: unknown) =>
    error instanceof k8s.ApiException && error.code === 404 ? undefined : fail(error);

  function refusedExec(error: { message?: string }): never {
    if (!/: 403$/.test(error.message ?? '')) throw new Error(`Cannot enter a sandbox's pod (${error.message})`);
    throw new OpavError(`Kubernetes refused: this account needs "get" and "create" on pods/exec in ${namespace}`);
  }

  return {
    server,
    namespace,
    create: async (body) => void (await api.createNamespacedPod({ namespace, body }).catch(fail)),
    read: (name) => api.readNamespacedPod({ namespace, name }).catch(unlessMissing),
    list: async (labelSelector) => (await api.listNamespacedPod({ namespace, labelSelector }).catch(fail)).items,
    async annotate(name, annotations) {
      const merge = k8s.setHeaderOptions('Content-Type', k8s.PatchStrategy.MergePatch);
      await api
        .patchNamespacedPod({ namespace, name, body: { metadata: { annotations } } }, merge)
        .catch(unlessMissing);
    },
    delete: async (name) => void (await api.deleteNamespacedPod({ namespace, name }).catch(unlessMissing)),
    async events(name) {
      const found = api.listNamespacedEvent({ namespace, fieldSelector: `involvedObject.name=${name}` });
      return (await found.catch(() => undefined))?.items ?? [];
    },
    exec: (name) => async (command) => {
      const [stdin, stdout, { sink, complaint }] = [new PassThrough(), new PassThrough(), complaints()];
      let failure = '';
      const onStatus = ({ message = '' }: k8s.V1Status) => (failure = /exit code/.test(message) ? '' : message);
      const { promise: overdue, reject } = Promise.withResolvers<never>();
      using _timer = setTimeout(() => reject(new Error('no answer came')), ANSWER_WITHIN_MS);
      const opening = executions.exec(namespace, name, CONTAINER, command, stdout, sink, stdin, false, onStatus);
      const socket = await Promise.race([opening, overdue]).catch(refusedExec);
      socket.on('close', () => stdout.end());
      return { stdin, stdout, complaint: () => complaint() || failure, close: () => socket.terminate() };
    },
  };
}
