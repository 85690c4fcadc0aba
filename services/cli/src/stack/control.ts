import { once } from 'node:events';
import { mkdirSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { messageOf, OpavError } from '@opav/protocol';
import type { Fingerprint } from './settings.ts';

/** From the supervisor. It says nothing while it stops, and closes the connection when all is gone. */
export type Announcement =
  | { type: 'hello'; natsUrl: string; pid: number; fingerprint: Fingerprint }
  | { type: 'ready'; consoleUrl?: string | undefined }
  | { type: 'failed'; error: string }
  | { type: 'staying' };

/** From a client: stop now, unless somebody else needs the stack. The tasks in `despite` need not be waited for. */
export interface StopRequest {
  despite: string[] | 'all';
}

/** The kernel's limit is 104 or 108 bytes. */
const MAX_SOCKET_PATH = 100;

/** This build of opav. A stack keeps to the build that started it. */
export const programPath = () => realpathSync(process.argv[1] as string);

/** The arguments with which this Node starts another process of opav as quick and as lean as this one. */
export const programArgs = (...args: string[]) => [...process.execArgv, programPath(), ...args];

export function send(socket: net.Socket, message: Announcement | StopRequest): void {
  socket.write(`${JSON.stringify(message)}\n`);
}

export function receive<Message>(socket: net.Socket, listener: (message: Message) => void): void {
  const lines = createInterface({ input: socket }).on('line', (line) => listener(JSON.parse(line)));
  // An error is followed by `close`, which both sides watch. Readline passes errors on only until the input ends.
  for (const emitter of [lines, socket]) emitter.on('error', () => {});
}

/** Only its owner can enter this folder, which is all that guards the socket and the token behind it. */
export function controlFolder(home: string): string {
  const folder = path.join(home, 'control');
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    readdirSync(folder);
  } catch (error) {
    throw new OpavError(`Cannot keep state in ${home} (${messageOf(error)}); set OPAV_HOME to a folder of yours`);
  }
  return folder;
}

function dial(folder: string, name: string): net.Socket {
  const file = path.join(folder, name);
  if (Buffer.byteLength(file) <= MAX_SOCKET_PATH) return net.connect(file);
  // `connect` resolves the name before it returns.
  const before = process.cwd();
  process.chdir(folder);
  try {
    return net.connect(`./${name}`);
  } finally {
    process.chdir(before);
  }
}

const socketsIn = (folder: string) => readdirSync(folder).filter((name) => /^\d+\.sock$/.test(name));

/** A connection to the supervisor that is alive, if one is. */
export async function findSupervisor(folder: string, except?: string): Promise<net.Socket | undefined> {
  for (const name of socketsIn(folder).filter((name) => name !== except)) {
    const socket = dial(folder, name);
    if (await once(socket, 'connect').catch(() => false)) return socket;
  }
  return undefined;
}

/**
 * Listens as the one supervisor of a home, whose control folder must be the working directory. Returns the socket's
 * name, or undefined if there is another supervisor. The socket is the lock: the kernel gives it up on any death.
 * Contenders race for the next number and never remove a socket before they have won, so two cannot both win.
 */
export async function becomeSupervisor(server: net.Server): Promise<string | undefined> {
  const earlier = socketsIn('.');
  const name = `${Math.max(0, ...earlier.map((file) => Number.parseInt(file, 10))) + 1}.sock`;
  const listening = await once(server.listen(`./${name}`), 'listening').catch((error) => {
    if (error.code !== 'EADDRINUSE') throw error;
  });
  if (!listening) return undefined;
  const rival = await findSupervisor('.', name);
  rival?.destroy();
  if (rival) return undefined;
  for (const file of earlier) rmSync(file, { force: true });
  return name;
}
