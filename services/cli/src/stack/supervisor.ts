import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import type { Bus } from '@opav/bus';
import { type Environment, messageOf, opavHome, SERVICES, type ServiceName } from '@opav/protocol';
import { type Announcement, programArgs, programPath, receive, type StopRequest, send } from './control.ts';
import { type Journal, openJournal } from './journal.ts';
import { keepRunning, type Member, type Running } from './keep-running.ts';
import { localNats } from './nats.ts';
import { fingerprintOf } from './settings.ts';

const POLL_MS = 250;
/** Long enough for the next command of a script to find the stack still up. */
const IDLE_MS = 2000;

/** Runs NATS and the five services for as long as a client is attached or a task is running. */
export class Supervisor {
  readonly #env: Environment;
  readonly #home: string;
  readonly #journal: Journal;
  readonly #clients = new Set<Socket>();
  /** Told to every client, however late it comes. */
  #announced: Announcement[] = [];
  readonly #stopping = new AbortController();
  /** In the order in which they were started. */
  readonly #groups: Running[][] = [];
  #natsUrl = '';
  #consoleUrl: string | undefined;
  #bus: Promise<Bus> | undefined;
  #neededAt = Date.now();

  constructor(env: Environment) {
    this.#env = env;
    this.#home = opavHome(env);
    this.#journal = openJournal(this.#home);
  }

  admit(client: Socket): void {
    this.#clients.add(client);
    client.once('close', () => {
      this.#clients.delete(client);
      this.#neededAt = Date.now();
    });
    receive<StopRequest>(client, (request) => void this.#considerStopping(client, request));
    for (const message of this.#announced) send(client, message);
  }

  stop(): void {
    // A client that comes now hears nothing, waits for the connection to close, and starts the next stack.
    this.#announced = [];
    this.#stopping.abort();
  }

  /** Resolves when every process of the stack has gone. */
  async run(socketFile: string): Promise<void> {
    let failure: string | undefined;
    this.#start().catch((error) => {
      failure = messageOf(error);
      this.#journal(JSON.stringify({ time: Date.now(), name: 'stack', msg: failure }));
      this.stop();
    });
    await this.#untilUnneeded(socketFile);
    this.stop();
    for (const group of this.#groups.reverse()) await Promise.all(group.map((running) => running.stop()));
    if (failure === undefined) return;
    this.#announce({ type: 'failed', error: failure });
    // Whoever started this stack may not have connected yet, and must learn why it failed.
    await delay(this.#clients.size > 0 ? 0 : IDLE_MS);
  }

  async #start(): Promise<void> {
    const nats = localNats(this.#env, this.#home);
    await this.#launch([nats]);
    this.#natsUrl = nats.url();
    const services = this.#launch(SERVICES.map((name) => this.#service(name)));
    const fingerprint = fingerprintOf(this.#env, programPath());
    if (!this.#stopping.signal.aborted) {
      this.#announce({ type: 'hello', natsUrl: this.#natsUrl, pid: process.pid, fingerprint });
    }
    await services;
    if (!this.#stopping.signal.aborted) this.#announce({ type: 'ready', consoleUrl: this.#consoleUrl });
  }

  async #launch(members: Member[]): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    const group = members.map((member) => keepRunning(member, this.#journal));
    this.#groups.push(group);
    await Promise.all(group.map(({ ready }) => ready));
  }

  #service(name: ServiceName): Member {
    // No other replica could take over, so there is nothing to drain for.
    const env = { OPAV_DRAIN_SECONDS: '0', ...this.#env, OPAV_NATS_URL: this.#natsUrl };
    const args = programArgs('service', name);
    return {
      name: `The ${name} service`,
      spawn: () => spawn(process.execPath, args, { cwd: this.#home, env, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] }),
      isReady: (line) => {
        if (line.endsWith('"msg":"console"}')) this.#consoleUrl = JSON.parse(line).url;
        return line.endsWith('"msg":"ready"}');
      },
    };
  }

  #announce(message: Announcement): void {
    this.#announced.push(message);
    for (const client of this.#clients) send(client, message);
  }

  /** Loads the NATS client only when there is something to ask, which keeps it off the path of a cold start. */
  async #ask(question: (work: typeof import('./work.ts'), bus: Bus) => Promise<boolean>): Promise<boolean> {
    try {
      const work = await import('./work.ts');
      this.#bus ??= work.openBus({ OPAV_NATS_URL: this.#natsUrl }, 'opav-stack');
      return await question(work, await this.#bus);
    } catch {
      // NATS may be restarting. What cannot be known counts as work.
      await this.#bus?.catch(() => {
        this.#bus = undefined;
      });
      return true;
    }
  }

  async #untilUnneeded(socketFile: string): Promise<void> {
    const { signal } = this.#stopping;
    // Once the home has been deleted, nobody can reach this stack, and it has nowhere to keep its work.
    while (!signal.aborted && existsSync(socketFile)) {
      const hasWork = this.#clients.size === 0 && (await this.#ask((work, bus) => work.hasWork(bus)));
      if (hasWork || this.#clients.size > 0) this.#neededAt = Date.now();
      else if (Date.now() - this.#neededAt > IDLE_MS) return;
      await delay(POLL_MS, undefined, { signal }).catch(() => {});
    }
  }

  async #considerStopping(client: Socket, { despite }: StopRequest): Promise<void> {
    // The end of a command that left just before may be heard in this same turn, and its `close` later still.
    await nextTurn();
    const isAlone = () => this.#clients.values().every((other) => other === client || !other.readable);
    const isBusy = isAlone() && despite !== 'all' && (await this.#ask((work, bus) => work.hasOtherTasks(bus, despite)));
    if (isAlone() && !isBusy) this.stop();
    else send(client, { type: 'staying' });
  }
}
