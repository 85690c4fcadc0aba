import { constants, existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Environment } from '@opav/protocol';
import { HOME, ROOT } from '../layout.ts';
import { isWithin } from '../paths.ts';
import { findToolchains, SYSTEM_FOLDERS } from './toolchains.ts';

/** What programs need of `/etc`. The rest may hold credentials. */
const ETC_NAMES =
  /^(alternatives|ld\.so\..*|ca-certificates|crypto-policies|fonts|java.*|python.*|perl|php|R|chromium.*|terminfo|ImageMagick.*|mime\.types|os-release|debian_version|localtime|timezone|services|protocols|magic)$/;
const ETC_PATHS = [
  ...['ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf', 'pki/ca-trust', 'pki/java', 'pki/tls/certs', 'pki/tls/cert.pem'],
  ...['maven/m2.conf', 'maven/logging'],
];
/** Where software under `/usr` keeps its settings. */
const SYSTEM_SETTINGS = ['/usr/etc', '/usr/local/etc'];
/** A toolchain in a folder that the sandbox has its own of is shown under this one. */
const ELSEWHERE = '/opav/host';

/** The read-only part of every sandbox's file system, as arguments for bubblewrap. */
export interface HostView {
  mounts: string[];
  /** Small files that anyone may read, to be copied: bubblewrap reads the whole table of mounts again for each mount. */
  copies: string[];
  /** The runner's Node. */
  node: string;
  path: string;
  env: Record<string, string>;
}

const inside = (path: string) =>
  [ROOT, HOME, '/var/tmp'].some((own) => isWithin(path, own)) ? ELSEWHERE + path : path;

/** bubblewrap would make the folders above a mount for its own user alone, who under root is not the sandbox's. */
export const mount = (how: string, from: string, to: string) => ['--dir', dirname(to), how, from, to];

/** Shows a link as a link, so that a program finds what lies beside its real file. */
function show(path: string): string[] {
  const isLink = lstatSync(path).isSymbolicLink();
  return isLink ? mount('--symlink', readlinkSync(path), inside(path)) : mount('--ro-bind', path, inside(path));
}

function isPublicFile(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && (stats.mode & constants.S_IROTH) !== 0;
}

export function viewOfHost(env: Environment, sandboxesFolder: string): HostView {
  const home = env.HOME || homedir();
  const personal = [home, env.OPAV_HOME, env.XDG_STATE_HOME, sandboxesFolder]
    .filter((folder): folder is string => folder !== undefined && existsSync(folder))
    .map((folder) => realpathSync(folder));
  const toolchains = findToolchains(env, home, personal);
  const system = SYSTEM_FOLDERS.filter(existsSync);
  const etc = [...readdirSync('/etc').filter((name) => ETC_NAMES.test(name)), ...ETC_PATHS]
    .map((name) => join('/etc', name))
    .filter(existsSync);
  const copies = etc.filter(isPublicFile);

  // A home, a state folder or a checkout may lie within /usr, as in many images.
  const covered = [...personal, ...SYSTEM_SETTINGS, '/usr/src', '/usr/local/src'].filter(
    (folder) => existsSync(folder) && /^\/usr\/(?!(local|s?bin|lib|share)$)/.test(folder),
  );
  const isVisible = (path: string) =>
    system.some((folder) => isWithin(path, folder)) && !covered.some((folder) => isWithin(path, folder));
  const own = toolchains.paths.filter(
    (path) => !isVisible(path) && !toolchains.paths.some((other) => isWithin(dirname(path), other)),
  );
  const isProgramLink = (path: string) => lstatSync(path).isSymbolicLink() && lstatSync(realpathSync(path)).isFile();
  const hasTarget = (path: string) => isVisible(realpathSync(path)) || own.some((o) => isWithin(realpathSync(path), o));

  const mounts = [
    ...system.flatMap(show),
    ...etc.flatMap((path) => (copies.includes(path) ? [] : mount('--ro-bind-try', path, path))),
    ...covered.flatMap((folder) => ['--tmpfs', folder]),
    ...own.flatMap((path) =>
      isProgramLink(path) && hasTarget(path) ? show(path) : mount('--ro-bind-try', path, inside(path)),
    ),
    ...toolchains.masked.flatMap((path) => [
      '--ro-bind',
      join(sandboxesFolder, path.endsWith('.xml') ? EMPTY_SETTINGS : EMPTY_FILE),
      inside(path),
    ]),
    ...(existsSync('/etc/maven')
      ? mount('--ro-bind', join(sandboxesFolder, EMPTY_SETTINGS), '/etc/maven/settings.xml')
      : []),
    ...covered.flatMap((folder) => ['--remount-ro', folder]),
  ];
  return {
    mounts,
    copies,
    node: inside(process.execPath),
    path: toolchains.path.map(inside).join(':'),
    env: toolchains.env,
  };
}

const EMPTY_FILE = 'empty';
const EMPTY_SETTINGS = 'empty.xml';
/** Files that the view expects in the sandboxes' folder, to lay over those that it masks. */
export const STAND_INS = { [EMPTY_FILE]: '', [EMPTY_SETTINGS]: '<settings/>\n' };
