import { existsSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment } from '@opav/protocol';
import { isExecutable, searchPath } from '../find-program.ts';
import { isWithin } from '../paths.ts';

/** Every sandbox sees these, so what lies in them needs no mount of its own. */
export const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/nix/store'];

/** A `bin` folder with one of these belongs to an installation that needs the folders beside it. */
const RUNTIMES = /^(node|python3?|pypy3?|go|rustc|java|mvn|gradle|ruby|perl|php|gcc|clang|cmake|postgres|brew|conda)$/;
/** The parts of such an installation. Settings and credentials lie elsewhere: in `etc`, or in dot files. */
const PARTS = /^(s?bin|lib(32|64|exec)?|include|share|conf|boot|jmods|release|pyvenv\.cfg|Cellar|opt|.*-linux-gnu)$/;
const GO_PARTS = /^(bin|lib|pkg|src|misc|api|VERSION|go\.env)$/;
/** The parts of pyenv, rbenv, asdf and their like. */
const MANAGER_PARTS = /^(bin|shims|lib|libexec|versions?|installs|plugins|\w+env\.d)$/;
const MAX_LINKS = 8;

export interface Toolchains {
  /** Host paths that the sandbox is to see, read-only. */
  paths: string[];
  /** Files among them that may hold credentials, or that would try to write there. */
  masked: string[];
  path: string[];
  env: Record<string, string>;
}

function names(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** WSL adds Windows' PATH, where thousands of files pass for programs, and none can run in a sandbox. */
export const isOnWindows = (folder: string, env: Environment) =>
  Boolean(env.WSL_DISTRO_NAME) && /^\/mnt\/[a-z]\//.test(folder);

/** Finds the least that makes the programs on PATH work. `personal` folders, such as the home, are never shown whole. */
export function findToolchains(env: Environment, home: string, personal: string[]): Toolchains {
  const paths = new Set<string>();
  const masked = new Set<string>();
  const variables: Record<string, string> = {};
  const visited = new Set<string>();
  const isSystem = (path: string) => SYSTEM_FOLDERS.some((folder) => isWithin(path, folder));
  const isPersonal = (folder: string) =>
    folder === join(home, '.local') || personal.some((own) => isWithin(own, realpathSync(folder)));

  function showParts(folder: string, parts: RegExp): void {
    for (const name of names(folder).filter((name) => parts.test(name))) paths.add(join(folder, name));
  }

  /** Chromium needs the files beside it, or those of the packages that were unpacked with it. */
  function showBrowser(folder: string): boolean {
    const unpacked = join(dirname(folder), 'usr');
    const isUnpacked = !isSystem(folder) && existsSync(join(unpacked, 'lib/chromium/resources.pak'));
    if (!(isUnpacked || existsSync(join(folder, 'resources.pak'))) || isPersonal(folder)) return false;
    for (const path of isUnpacked ? [folder, unpacked] : [folder]) paths.add(path);
    return true;
  }

  /** Shows the installation that a `bin` or `shims` folder belongs to, and tells whether there is one. */
  function showInstallation(folder: string): boolean {
    const prefix = dirname(folder);
    if (showBrowser(folder)) return true;
    if (isPersonal(prefix)) return false;
    if (existsSync(join(prefix, 'shims'))) {
      showParts(prefix, MANAGER_PARTS);
      masked.add(join(prefix, 'pyenv.d/exec/pip-rehash.bash'));
      if (existsSync(join(prefix, 'pyenv.d'))) variables.PYENV_ROOT = prefix;
      if (basename(prefix) === '.asdf' || prefix === env.ASDF_DATA_DIR) variables.ASDF_DATA_DIR = prefix;
      return true;
    }
    const programs = names(folder);
    // ~/.cargo/bin holds a rustc, but the toolchain is in rustup's home.
    const isRuntime = !programs.includes('rustup') && programs.some((name) => RUNTIMES.test(name));
    if (!/^s?bin$/.test(basename(folder)) || !(isRuntime || existsSync(join(prefix, 'conda-meta')))) return false;
    showParts(prefix, existsSync(join(prefix, 'pkg/tool')) ? GO_PARTS : PARTS);
    for (const path of ['ssl/cacert.pem', 'ssl/cert.pem', 'ssl/openssl.cnf', 'etc/fonts'])
      paths.add(join(prefix, path));
    masked.add(join(prefix, 'conf/settings.xml')).add(join(prefix, 'lib/node_modules/npm/.npmrc'));
    return true;
  }

  function showProgram(program: string, links: number): void {
    if (!existsSync(program) || links > MAX_LINKS) return;
    const nodePackage = /^.*?\/node_modules\/(@[^/]+\/)?[^/]+/.exec(program)?.[0];
    if (nodePackage) paths.add(nodePackage);
    else if (!isSystem(program) && !program.startsWith('/etc/alternatives/')) {
      if (showInstallation(dirname(program))) visit(dirname(program));
      else if (statSync(program).isFile()) paths.add(program);
    }
    followLink(program, links + 1);
  }

  function followLink(path: string, links: number): void {
    let target: string;
    try {
      target = readlinkSync(path);
    } catch {
      return;
    }
    showProgram(resolve(dirname(path), target), links);
  }

  function visit(folder: string): void {
    if (visited.has(folder)) return;
    visited.add(folder);
    const entries = readdirSync(folder, { withFileTypes: true });
    if (!(isSystem(folder) && !isPersonal(folder)) && !showInstallation(folder)) {
      const programs = entries.filter((entry) => !entry.isDirectory() && isExecutable(join(folder, entry.name)));
      if (programs.length === entries.length && !isPersonal(folder)) paths.add(folder);
      else for (const { name } of programs) paths.add(join(folder, name));
    }
    for (const entry of entries.filter((entry) => entry.isSymbolicLink())) followLink(join(folder, entry.name), 0);
    if (!entries.some(({ name }) => name === 'rustup')) return;
    variables.RUSTUP_HOME = env.RUSTUP_HOME || join(home, '.rustup');
    showParts(variables.RUSTUP_HOME, /^(toolchains|update-hashes|settings\.toml)$/);
  }

  const path = [...new Set([...searchPath(env), dirname(process.execPath), '/usr/bin', '/bin'])].filter(
    (folder) => !isOnWindows(folder, env) && names(folder).length > 0,
  );
  for (const folder of path) visit(folder);
  for (const name of ['JAVA_HOME', 'PYENV_VERSION', 'RUSTUP_TOOLCHAIN']) {
    if (env[name]) variables[name] = env[name];
  }
  if (env.JAVA_HOME && existsSync(join(env.JAVA_HOME, 'bin/java'))) visit(join(env.JAVA_HOME, 'bin'));
  return { paths: [...paths].filter(existsSync), masked: [...masked].filter(existsSync), path, env: variables };
}
