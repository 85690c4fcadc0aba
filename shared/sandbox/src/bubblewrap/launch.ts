import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, closeSync, existsSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Duplex, Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { OpavError, Setback } from '@opav/protocol';
import * as z from 'zod';
import { accountFiles, ORDINARY_UID, spareUid } from '../accounts.ts';
import { complaints } from '../complaints.ts';
import { channelOf, explainEnd } from '../driver.ts';
import { HOME, ROOT, RUNNER_FLAGS } from '../layout.ts';
import { readProc } from '../process-table.ts';
import { type HostView, mount } from './host-view.ts';

const RUNNER = '/opav/runner.cjs';
const RUNTIME = '/opav/runtime';
const SNAPSHOT = '/opav/snapshot';
/** `./opav` gives a Node that has no start-up snapshot one, which halves its start. It holds only Node's own code. */
const ownSnapshot = process.execArgv.map((flag) => /^--snapshot-blob=(.+)/.exec(flag)?.[1]).find(Boolean);
/** A snapshot fits only the options that came with it. */
const snapshotFlags = ownSnapshot ? process.execArgv.map((flag) => flag.replace(ownSnapshot, SNAPSHOT)) : [];
const FIRST_COPY_FD = 5;
const WRITABLE = { workspace: ROOT, home: HOME, tmp: '/tmp' };

/** Root in a user namespace that lacks most ids has no more power over the host than an ordinary user. */
const isRealRoot = () => process.getuid?.() === 0 && /^\s*0\s+0\s+4294967295/.test(readProc('self/uid_map'));

/**
 * Starts the runner in new namespaces. An ordinary user gets a user namespace. Under root that would leave the sandbox
 * the owner of the host's devices and of `/proc`, so there the runner turns into an unused user before any command.
 */
export async function launch(bwrap: string, folder: string, view: HostView, runnerScript: string) {
  const uid = isRealRoot() ? spareUid() : undefined;
  const identity =
    uid === undefined
      ? ['--unshare-user', '--uid', `${ORDINARY_UID}`, '--gid', `${ORDINARY_UID}`]
      : ['--cap-add', 'CAP_SETUID', '--cap-add', 'CAP_SETGID'];
  const files = { ...etcFiles(uid ?? ORDINARY_UID), [RUNNER]: runnerScript };
  const own = (path: string) => join(folder, path.replaceAll('/', '_'));
  for (const [path, text] of Object.entries(files)) writeFileSync(own(path), text);
  const copies = [...Object.keys(files), ...view.copies.filter(existsSync)];
  for (const name of Object.keys(WRITABLE)) {
    mkdirSync(join(folder, name), { mode: 0o755 });
    if (uid !== undefined) chownSync(join(folder, name), uid, uid);
  }

  const args = [
    ...['--unshare-pid', '--unshare-net', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try', '--new-session'],
    ...['--cap-drop', 'ALL', '--cap-add', 'CAP_NET_BIND_SERVICE', ...identity, '--hostname', 'sandbox'],
    ...['--proc', '/proc', '--ro-bind', '/proc/sys', '/proc/sys'],
    ...['--dev', '/dev', '--perms', '1777', '--tmpfs', '/dev/shm', ...mount('--symlink', '/tmp', '/var/tmp')],
    ...Object.entries(WRITABLE).flatMap(([name, path]) => mount('--bind', join(folder, name), path)),
    ...copies.flatMap((path, at) => [
      '--dir',
      dirname(path),
      '--perms',
      '0644',
      '--file',
      `${FIRST_COPY_FD + at}`,
      path,
    ]),
    ...view.mounts,
    ...mount('--symlink', view.node, RUNTIME),
    ...(ownSnapshot ? mount('--ro-bind', ownSnapshot, SNAPSHOT) : []),
    ...['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', '/', '--setenv', 'PATH', view.path, '--info-fd', '3'],
  ];
  using opened = new DisposableStack();
  const sources = copies.map((path) => opened.adopt(openSync(path in files ? own(path) : path, 'r'), closeSync));
  // The command line names no toolchain, or `pkill -f node` in the sandbox would match its first process.
  // Without --die-with-parent the sandbox outlasts a crash of its owner, and its processes are the watchdog's to end.
  const child = spawn(bwrap, ['--args', '4', RUNTIME, ...snapshotFlags, ...RUNNER_FLAGS, RUNNER], {
    argv0: 'bwrap',
    env: {},
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe', 'pipe', ...sources],
  }) as ChildProcessWithoutNullStreams;
  await once(child, 'spawn').catch((error: Error) => {
    throw new OpavError(`Cannot run bubblewrap (${error.message}). Install it, or set OPAV_BWRAP to its path`);
  });
  (child.stdio[4] as Duplex).on('error', () => {}).end(args.map((arg) => `${arg}\0`).join(''));

  const { sink, complaint } = complaints();
  child.stderr.pipe(sink);
  const channel = channelOf(child);
  const exited = once(child, 'exit').then(channel.close);
  const explainLoss = async () => {
    await exited;
    return explain(complaint());
  };
  const info = await json(child.stdio[3] as Readable).catch(() => undefined);
  const initPid = z.object({ 'child-pid': z.int() }).safeParse(info).data?.['child-pid'];
  if (initPid === undefined) {
    await once(child, 'close', { signal: AbortSignal.timeout(1000) }).catch(() => child.kill('SIGKILL'));
    const Failure = /namespace|not permitted|denied/i.test(complaint()) ? OpavError : Setback;
    throw new Failure(`The sandbox could not start: ${explain(complaint() || 'bwrap: it ended without a word')}`);
  }
  return { initPid, uid, channel, explainLoss };
}

function explain(complaint: string): string {
  const line = complaint.split('\n')[0] ?? '';
  if (!line.startsWith('bwrap:')) return explainEnd(line);
  if (/maximum number of arguments/.test(line))
    return 'PATH has more programs than bubblewrap can mount one by one: shorten it';
  return (
    `${line.replace(/\.$/, '')}. bubblewrap needs unprivileged user namespaces, which containers and some ` +
    'distributions turn off: allow them, or set OPAV_SANDBOX=docker'
  );
}

function etcFiles(uid: number): Record<string, string> {
  const { passwd, group } = accountFiles(uid);
  return {
    '/etc/passwd': passwd,
    '/etc/group': group,
    '/etc/hosts': '127.0.0.1 localhost sandbox\n::1 localhost\n',
    '/etc/nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
  };
}
