import { setMaxListeners } from 'node:events';
import { jetstreamManager } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import {
  type Environment,
  fold,
  messageOf,
  OpavError,
  readSettings,
  type TaskEvent,
  type TaskState,
} from '@opav/protocol';
import * as z from 'zod';
import { Blobs } from './blobs.ts';
import { connectNats } from './connect.ts';
import { GUEST_API, lacksJetStream } from './guest.ts';
import type { Link } from './link.ts';
import { type Feed, LogStore } from './log-store.ts';
import { persist } from './persist.ts';
import { RepoAccess } from './repo-access.ts';
import { provision } from './streams.ts';
import { TaskIndex } from './task-index.ts';
import { TaskLog } from './task-log.ts';

/** A cluster that has just started needs a few seconds to elect its leaders. */
const PROVISION_MS = 20_000;
const REQUEST_MS = 3000;

export interface Snapshot {
  state: TaskState;
  events: readonly TaskEvent[];
  seq: number;
}

export interface Bus extends Link, AsyncDisposable {
  /** Tells this opav from others that share a sandbox backend. */
  installation: string;
  blobs: Blobs;
  index: TaskIndex;
  logs: LogStore;
  repos: RepoAccess;
  /** A task's log as it stands. An unknown task has no events. */
  read(task: string): Promise<Snapshot>;
  /** A live view of a task's log, to be disposed of. One fed by milestones takes in the other events late. */
  follow(task: string, feed?: Feed): Promise<TaskLog>;
}

/** Connects to OPAV_NATS_URL, and creates opav's streams there if they are missing. */
export async function openBus(env: Environment, name: string): Promise<Bus> {
  const { OPAV_NATS_REPLICAS } = readSettings(
    { OPAV_NATS_REPLICAS: z.coerce.number().int().min(1).max(5).optional() },
    env,
  );
  const nats = await connectNats(env, name);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  void nats.closed().then((error) => closing.abort(error ?? new Error('The connection to NATS is closed')));
  const { installation, manager, guest } = await install(nats, OPAV_NATS_REPLICAS ?? (nats.info?.cluster ? 3 : 1));
  const link = { nats, manager, guest, jetstream: manager.jetstream(), closed: closing.signal };
  const blobs = new Blobs(link);
  const logs = new LogStore(link, blobs);
  return {
    ...link,
    installation,
    blobs,
    logs,
    index: new TaskIndex(link),
    repos: new RepoAccess(link),
    async read(task) {
      const entries = await logs.read(task, { seq: 0, count: 0 });
      const events = entries.map(({ event }) => event);
      return { state: fold(task, events), events, seq: entries.at(-1)?.seq ?? 0 };
    },
    async follow(task, feed = 'events') {
      using undo = new DisposableStack();
      const log = undo.use(new TaskLog(task, logs, blobs, feed));
      await log.catchUp();
      undo.move();
      return log;
    },
    [Symbol.asyncDispose]: () => close(nats),
  };
}

async function install(nats: NatsConnection, replicas: number) {
  async function enter(guest: boolean) {
    const options = { checkAPI: false, timeout: REQUEST_MS, ...(guest && { apiPrefix: GUEST_API }) };
    const manager = await jetstreamManager(nats, options);
    return { manager, guest, installation: await provision(manager, replicas) };
  }
  let failure: unknown;
  const attempt = () =>
    enter(false)
      .catch((error) => (lacksJetStream(error) ? enter(true) : Promise.reject(error)))
      .catch((error) => {
        failure = error;
        throw error;
      });
  try {
    if (!nats.info?.jetstream) throw new Error('JetStream is off');
    return await persist(attempt, AbortSignal.timeout(PROVISION_MS));
  } catch (error) {
    await nats.close();
    const remedy = 'run nats-server with -js, and give this user JetStream rights and room';
    throw new OpavError(`Cannot set up opav's streams on NATS (${messageOf(failure ?? error)}); ${remedy}`);
  }
}

/** Sends what is still buffered, unless the server is away. */
async function close(nats: NatsConnection): Promise<void> {
  const giveUp = setTimeout(() => void nats.close(), 1000);
  await Promise.race([nats.flush().catch(() => {}), nats.closed()]);
  clearTimeout(giveUp);
  await nats.close();
}
