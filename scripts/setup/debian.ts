import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { parseEnv } from 'node:util';
import { TOOLS } from '../places.ts';
import { run } from './command.ts';

const APT = path.join(TOOLS, 'apt');
const configs = new Map<string | undefined, Promise<string>>();

/** The mirror from which this machine's apt takes Debian itself. */
async function debianMirror(): Promise<string> {
  const { ID, VERSION_CODENAME } = parseEnv(await readFile('/etc/os-release', 'utf8'));
  if (ID !== 'debian') throw new Error('this system is not Debian');
  const targets = await run('apt-get', ['indextargets', '--no-release-info', '--format', '$(RELEASE) $(REPO_URI)']);
  const sources = targets.split('\n').map((line) => line.split(' '));
  const mirror = sources.find(([suite]) => suite === VERSION_CODENAME || suite === 'stable')?.[1];
  if (!mirror) throw new Error('apt names no Debian mirror');
  return mirror;
}

/** Gives apt lists and a cache of its own, which needs no root. The system's keys still check every signature. */
async function privateApt(suite: string | undefined): Promise<string> {
  const dir = path.join(APT, suite ?? 'system');
  await mkdir(path.join(dir, 'lists/partial'), { recursive: true });
  await mkdir(path.join(dir, 'archives/partial'), { recursive: true });
  const lines = [
    `Dir::State::lists "${dir}/lists";`,
    `Dir::Cache "${dir}";`,
    'Debug::NoLocking "true";',
    'Acquire::Languages "none";',
    // Hooks and further indexes belong to the system's own lists.
    '#clear APT::Update::Post-Invoke;',
    '#clear APT::Update::Post-Invoke-Success;',
    '#clear Acquire::IndexTargets::deb::DEP-11;',
  ];
  if (suite) {
    await writeFile(path.join(dir, 'sources.list'), `deb ${await debianMirror()} ${suite} main\n`);
    lines.push(`Dir::Etc::sourcelist "${dir}/sources.list";`, 'Dir::Etc::sourceparts "-";');
  }
  const config = path.join(dir, 'apt.conf');
  await writeFile(config, `${lines.join('\n')}\n`);
  // One broken third-party source fails the update, yet leaves the lists that matter. The download decides.
  await run('apt-get', ['-c', config, '-qq', 'update']).catch(() => {});
  return config;
}

export interface Unpacking {
  packages: string[];
  /** A release other than the system's. */
  suite?: string;
  /** Also unpack what the packages depend on and the system lacks. */
  withDependencies?: boolean;
}

/** Unpacks packages into `target` without installing them. */
export function unpackDebian(target: string, unpacking: Unpacking): Promise<void> {
  return unpack(target, unpacking).catch((error) => {
    // The lists may be what failed, so another try gets them anew.
    configs.delete(unpacking.suite);
    throw error;
  });
}

async function unpack(target: string, { packages, suite, withDependencies }: Unpacking): Promise<void> {
  const apt = ['-c', await configs.getOrInsertComputed(suite, privateApt), '-qq'];
  const wanted = new Set(packages);
  if (withDependencies) {
    const plan = await run('apt-get', [...apt, '--simulate', '--no-install-recommends', 'install', ...packages]);
    for (const [, name] of plan.matchAll(/^Inst (\S+)/gm)) wanted.add(name as string);
  }
  const downloads = path.join(APT, `debs-${path.basename(target)}`);
  for (const dir of [target, downloads]) {
    await rm(dir, { recursive: true, force: true });
    await mkdir(dir, { recursive: true });
  }
  await run('apt-get', [...apt, 'download', ...wanted], { cwd: downloads });
  for (const file of await readdir(downloads)) await run('dpkg', ['-x', path.join(downloads, file), target]);
}
