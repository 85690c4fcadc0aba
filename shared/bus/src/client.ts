import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import {
  type Decision,
  type DiffReply,
  decodeTask,
  type Environment,
  type Escalation,
  type FollowOptions,
  initialState,
  messageOf,
  type OpavClient,
  OpavError,
  type Status,
  statusOf,
  subjects,
  type Task,
  type TaskEvent,
  type TaskRecord,
  taskIdSchema,
} from '@opav/protocol';
import { type Bus, openBus, type Snapshot } from './bus.ts';
import { throwIfForbidden } from './guest.ts';
import { persist } from './persist.ts';
import { ask } from './requests.ts';
import { streams } from './streams.ts';
import type { TaskLog } from './task-log.ts';

const INTAKE_MS = 30_000;

/** A screenshot, or the whole of an escalation's details. */
function blobShownBy(event: TaskEvent): string | undefined {
  if (event.type === 'escalation.raised') return event.escalation.details.blob as string | undefined;
  return 'image' in event ? event.image : undefined;
}

/** Connects to the opav on OPAV_NATS_URL. */
export async function connectClient(env: Environment = process.env): Promise<Client> {
  return new Client(await openBus(env, 'opav-client'));
}

/** The public client, with what opav's own programs need beside it. */
export class Client implements OpavClient {
  readonly bus: Bus;

  constructor(bus: Bus) {
    this.bus = bus;
  }

  async submit(task: Task): Promise<string> {
    const id = task.id ?? randomBytes(5).toString('hex');
    const payload = Buffer.from(JSON.stringify({ ...task, id }));
    const parsed = decodeTask(payload);
    if (!parsed.ok) throw new OpavError(parsed.reason);
    await this.bus.jetstream.publish(subjects.submit, payload, { timeout: 15_000 }).catch((error) => {
      throwIfForbidden(error, subjects.submit);
      throw new OpavError(`NATS did not confirm task ${id} (${messageOf(error)}); submit it again with that id`);
    });
    return id;
  }

  /** The task's state and all its events so far. */
  async record(id: string): Promise<Snapshot> {
    const snapshot = taskIdSchema.safeParse(id).success ? await this.bus.read(id) : undefined;
    if (snapshot?.events.length) return snapshot;
    if (snapshot && (await this.#awaitsIntake(id))) return { state: initialState(id), events: [], seq: 0 };
    // It may have been taken in between the two looks.
    const again = snapshot && (await this.bus.read(id));
    if (again?.events.length) return again;
    throw new OpavError(`There is no task ${JSON.stringify(id)}; "opav list" shows them all`);
  }

  async status(id: string): Promise<Status> {
    return statusOf((await this.record(id)).state, Date.now());
  }

  async list(): Promise<Status[]> {
    // The index has a running task's time and spend as they were when it last started.
    const fresh = async (status: Status) => (status.status === 'running' ? this.status(status.id) : status);
    return Promise.all((await this.bus.index.list()).map(fresh));
  }

  /** A live view of a task's log, to be disposed of. */
  async watch(id: string): Promise<TaskLog> {
    using undo = new DisposableStack();
    const log = undo.use(taskIdSchema.safeParse(id).success ? await this.bus.follow(id) : undefined);
    if (!log?.events.length) await this.record(id);
    undo.move();
    return log as TaskLog;
  }

  async *events(id: string, { follow, signal }: FollowOptions = {}): AsyncGenerator<TaskEvent> {
    using log = await this.watch(id);
    for (let next = 0; next < log.events.length || (follow && !log.state.ended); next++) {
      yield await log.until(() => log.events[next], signal);
    }
  }

  async result(id: string, signal?: AbortSignal): Promise<Status> {
    using log = await this.watch(id);
    return await log.until((state) => state.ended && statusOf(state, Date.now()), signal);
  }

  async *escalations({ follow, signal }: FollowOptions = {}): AsyncGenerator<Escalation> {
    const statuses = follow ? this.bus.index.watch(signal ?? this.bus.closed) : (await this.bus.index.list()).reverse();
    const shown = new Map<string, string>();
    for await (const { id, escalation } of statuses) {
      if (!escalation) shown.delete(id);
      if (!escalation || shown.get(id) === escalation.id) continue;
      shown.set(id, escalation.id);
      yield escalation;
    }
  }

  async decide(decision: Decision): Promise<void> {
    await ask(this.bus, 'escalation', subjects.decisions, decision);
  }

  async cancel(task: string, by?: string): Promise<void> {
    await ask(this.bus, 'escalation', subjects.cancel, { task, by });
  }

  async tell(task: string, text: string, by?: string): Promise<void> {
    await ask(this.bus, 'escalation', subjects.tell, { task, text, by });
  }

  async diff(task: string): Promise<string> {
    const reply = await ask<DiffReply>(this.bus, 'executor', subjects.diff, { task }, 120_000);
    return 'diff' in reply ? reply.diff : new TextDecoder().decode(await this.bus.blobs.get(reply.blob));
  }

  async export(id: string): Promise<TaskRecord> {
    const { state, events } = await this.record(id);
    const blobs: TaskRecord['blobs'] = {};
    for (const name of new Set(events.flatMap((event) => blobShownBy(event) ?? []))) {
      blobs[name] = Buffer.from(await this.bus.blobs.get(name)).toString('base64');
    }
    const diff = state.checkpoint ? await this.diff(id) : '';
    return { version: 1, status: statusOf(state, Date.now()), events: [...events], diff, blobs };
  }

  async close(): Promise<void> {
    await this.bus[Symbol.asyncDispose]();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #submissions() {
    return persist(() => this.bus.manager.streams.info(streams.submissions), this.bus.closed);
  }

  async #awaitsIntake(id: string): Promise<boolean> {
    const { state } = await this.#submissions();
    if (this.bus.guest) return this.#intakePassed(id, state.last_seq).then(() => false);
    for (let seq = state.last_seq; state.messages > 0 && seq >= state.first_seq; seq--) {
      const message = await persist(
        () => this.bus.manager.streams.getMessage(streams.submissions, { seq }),
        this.bus.closed,
      );
      const parsed = message && decodeTask(message.data);
      if (parsed && (parsed.ok ? parsed.task.id : parsed.id) === id) return true;
    }
    return false;
  }

  /** A guest cannot read what waits, as it may hold tokens, and so waits until all of it is taken in. */
  async #intakePassed(id: string, last: number): Promise<void> {
    for (const end = Date.now() + INTAKE_MS; Date.now() < end; await delay(50)) {
      const { state } = await this.#submissions();
      if (state.messages === 0 || state.first_seq > last) return;
    }
    throw new OpavError(`There is no task ${JSON.stringify(id)} yet, and submissions are waiting for a planner`);
  }
}
