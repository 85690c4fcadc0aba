import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { TOOLS } from '../places.ts';
import { causeOf, run, SetupError, say, twice } from './command.ts';
import { fromConda, fromDebian, fromGo, onPath, type Program, provide, type Source } from './program.ts';

/** Debian's own start script looks under /usr, so the unpacked browser gets one that looks beside itself. */
const unpackedChromium: Source = async (name) => {
  await fromDebian({ packages: ['chromium'], withDependencies: true })(name);
  const script = path.join(TOOLS, name, 'bin', name);
  const text = `#!/bin/sh
root=$(dirname "$(realpath "$0")")/..
lib=$root/usr/lib/$(uname -m)-linux-gnu
LD_LIBRARY_PATH=$lib:$lib/pulseaudio:$root/usr/lib/chromium exec "$root/usr/lib/chromium/chromium" "$@"
`;
  await mkdir(path.dirname(script));
  await writeFile(script, text, { mode: 0o755 });
  return [script];
};

/**
 * The programs that tests call. None needs root. Each is on the tests' PATH, and one that was fetched brings along
 * the rest of its `bin` folder.
 */
const FOR_ALL: Program[] = [
  { name: 'chromium', sources: [onPath(), unpackedChromium] },
  { name: 'gitea', sources: [onPath(), fromConda('gitea=1.25')] },
  { name: 'initdb', sources: [onPath(), fromConda('postgresql')] },
  { name: 'python3', probe: ['-c', 'import ensurepip'], sources: [onPath(), fromConda('python')] },
  { name: 'go', probe: ['version'], sources: [onPath(), fromConda('go-nocgo')] },
  { name: 'pnpm', sources: [onPath(), fromConda('pnpm')] },
  { name: 'curl', sources: [onPath(), fromConda('curl')] },
  { name: 'openssl', probe: ['version'], sources: [onPath(), fromConda('openssl')] },
  { name: 'cargo', sources: [onPath(), fromConda('rust')] },
  { name: 'rustfmt', sources: [onPath(), fromConda('rust')] },
];

/** Debian's server is too old for a cluster, and conda-forge has none. */
const FOR_CLUSTER: Program[] = [
  {
    name: 'nats-server-current',
    sources: [onPath(), fromGo('github.com/nats-io/nats-server/v2@v2.15.3', 'nats-server')],
  },
];

/** What only the suites under tests/root call. */
const FOR_ROOT: Program[] = [
  // Unpacked, because installing them would replace the machine's own Docker, or start one.
  {
    name: 'dockerd',
    sources: [
      fromDebian({
        packages: ['docker.io', 'containerd', 'runc', 'tini', 'containernetworking-plugins', 'busybox-static'],
      }),
    ],
  },
  {
    name: 'kubelet',
    sources: [
      fromConda(
        ...['server', 'node', 'client'].map((part) => `kubernetes-${part}=1.34`),
        'kubernetes-helm',
        'etcd',
        'coredns',
        'docker-compose',
      ),
    ],
  },
];

/** Debian packages that the suites under tests/root need installed. */
const INSTALLED_FOR_ROOT: string[] = [
  'iproute2',
  'iptables',
  'nftables',
  'jq',
  'curl',
  'openssl',
  'mmdebstrap',
  'libdevmapper1.02.1',
  'libseccomp2',
];

async function install(packages: string[]): Promise<void> {
  const states = await Promise.all(packages.map((name) => run('dpkg', ['--status', name]).catch(() => '')));
  const missing = packages.filter((_, index) => !states[index]?.includes('install ok installed'));
  if (missing.length === 0) return;
  say(`installing ${missing.join(', ')} with apt`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  await twice(async () => {
    await run('apt-get', ['-qq', 'update']).catch(() => {});
    await run('apt-get', ['-qq', 'install', '--no-install-recommends', ...missing], { env });
  }).catch((error) => {
    throw new SetupError(`apt failed (${causeOf(error)}). Run: sudo apt-get install ${missing.join(' ')}`);
  });
}

/** A tool that cannot be had is named, and its tests are skipped, which under CI=true is a failure. */
export async function provideTestTools(forRoot: boolean, forCluster: boolean): Promise<void> {
  if (forRoot) await install(INSTALLED_FOR_ROOT);
  for (const program of [...FOR_ALL, ...(forRoot || forCluster ? FOR_CLUSTER : []), ...(forRoot ? FOR_ROOT : [])]) {
    if (!(await provide(program)))
      say(`${program.name} could not be had; put it on PATH to run the tests that need it`);
  }
}
