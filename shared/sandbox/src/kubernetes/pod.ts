import type { V1Container, V1Pod, V1ResourceRequirements } from '@kubernetes/client-node';
import { digest, type Resources } from '@opav/protocol';
import { accountFiles, spareUid } from '../accounts.ts';
import { BROUGHT_NODE, COPY_NODE, KEEPER, RUNTIME } from '../container/runner.ts';
import type { SandboxSpec } from '../driver.ts';
import { HOME, ROOT } from '../layout.ts';
import { allowanceOf } from '../resources.ts';
import type { SandboxSettings } from '../settings.ts';
import { CONTAINER } from './cluster.ts';

export const INSTALLATION_LABEL = 'opav/installation';
export const LABELS_ANNOTATION = 'opav/labels';

const LOCKED_DOWN = {
  imagePullPolicy: 'IfNotPresent',
  terminationMessagePolicy: 'FallbackToLogsOnError',
  securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
} satisfies Partial<V1Container>;

/** A sandbox mostly waits for the model, so it reserves only what the policy has named, and little of the rest. */
function requirementsOf(resources: Resources = {}): V1ResourceRequirements {
  const quantities = ({ memoryMb = 256, cpus = 0.05, diskMb = 256 }: Resources) => ({
    memory: `${memoryMb}Mi`,
    cpu: `${Math.ceil(cpus * 1000)}m`,
    'ephemeral-storage': `${diskMb}Mi`,
  });
  return { requests: quantities(resources), limits: quantities(allowanceOf(resources)) };
}

/**
 * When the kubelet ends a pod that opav has lost sight of. Pauses and approvals move a sandbox's deadline, and this
 * one can never be put off, so it leaves room for them. A task that outlasts it gets a new sandbox.
 */
const backstopSeconds = (deadline: number) => 2 * Math.max(0, Math.ceil((deadline - Date.now()) / 1000)) + 3600;

/** A sandbox's pod, which passes the Pod Security level `restricted`, and the command that runs Node in it. */
export function podOf(name: string, spec: SandboxSpec, settings: SandboxSettings): { pod: V1Pod; node: string[] } {
  const image = spec.image ?? settings.OPAV_SANDBOX_IMAGE;
  const runnerImage = settings.OPAV_RUNNER_IMAGE ?? settings.OPAV_SANDBOX_IMAGE;
  const bringsNode = runnerImage !== image;
  // A pod has no limit on processes of its own, and the kernel's counts for a user on the whole node.
  const uid = spareUid();
  const accounts = Object.entries(accountFiles(uid));
  const resources = requirementsOf(spec.resources);
  const scratch = { workspace: [ROOT], home: [HOME], tmp: ['/tmp', '/var/tmp'] };

  const sandbox: V1Container = {
    ...{ ...LOCKED_DOWN, name: CONTAINER, image, resources, command: KEEPER, stdin: true, workingDir: '/' },
    volumeMounts: [
      ...Object.entries(scratch).flatMap(([name, paths]) => paths.map((mountPath) => ({ name, mountPath }))),
      ...accounts.map(([file]) => ({ name: 'accounts', subPath: file, mountPath: `/etc/${file}`, readOnly: true })),
      { name: 'shm', mountPath: '/dev/shm' },
      { name: 'runtime', mountPath: RUNTIME, readOnly: true },
    ],
  };
  const copier: V1Container = {
    ...{ ...LOCKED_DOWN, name: 'node', image: runnerImage, resources, command: ['node', '-e', COPY_NODE, RUNTIME] },
    volumeMounts: [{ name: 'runtime', mountPath: RUNTIME }],
  };
  const annotated = (path: string) => ({ path, fieldRef: { fieldPath: `metadata.annotations['opav/${path}']` } });

  const pod: V1Pod = {
    metadata: {
      name,
      labels: { 'app.kubernetes.io/name': 'opav-sandbox', [INSTALLATION_LABEL]: digest(spec.labels.installation) },
      annotations: {
        [LABELS_ANNOTATION]: JSON.stringify(spec.labels),
        ...Object.fromEntries(accounts.map(([file, text]) => [`opav/${file}`, text])),
      },
    },
    spec: {
      ...settings.OPAV_SANDBOX_POD,
      activeDeadlineSeconds: Math.min(backstopSeconds(spec.labels.deadline), 2 ** 31 - 1),
      runtimeClassName: settings.OPAV_SANDBOX_RUNTIME_CLASS,
      ...{ restartPolicy: 'Never', terminationGracePeriodSeconds: 1, hostname: 'sandbox' },
      ...{ automountServiceAccountToken: false, enableServiceLinks: false },
      // The gate resolves names. Some clusters' name servers answer whatever the policy says.
      ...{ dnsPolicy: 'None', dnsConfig: { nameservers: ['127.0.0.1'] } },
      securityContext: {
        runAsNonRoot: true,
        runAsUser: uid,
        runAsGroup: uid,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      initContainers: bringsNode ? [copier] : [],
      containers: [sandbox],
      volumes: [
        ...[...Object.keys(scratch), 'runtime'].map((name) => ({ name, emptyDir: {} })),
        { name: 'shm', emptyDir: { medium: 'Memory' } },
        { name: 'accounts', downwardAPI: { items: accounts.map(([file]) => annotated(file)) } },
      ],
    },
  };
  return { pod, node: bringsNode ? BROUGHT_NODE : ['node'] };
}
