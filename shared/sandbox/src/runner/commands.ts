import { constants } from 'node:os';
import { shellQuote } from '@opav/protocol';
import { openConnection } from '../connection.ts';
import { ROOT } from '../layout.ts';
import { type Exit, MAX_LISTED, type Run, type Setup } from '../messages.ts';
import {
  allPids,
  isFromCommand,
  killPids,
  killUntilGone,
  type ProcessEntry,
  readEntries,
  readStat,
  stampCommand,
  uptime,
} from '../process-table.ts';
import type { Changes } from '../sandbox.ts';
import type { Wire } from '../wire.ts';
import type { ChangeTracker } from './changes.ts';
import type { Launcher } from './launcher.ts';
import { Launchers } from './launchers.ts';
import { ensureScratch } from './scratch.ts';
import { Usage } from './usage.ts';

/** The watchdog kills at the limit. The runner does so this much later, in case no watchdog is alive. */
const BACKSTOP_MS = 3000;
/** How long before the limit the processes are noted. On a busy machine the last look may come after the kill. */
const SNAPSHOT_LEADS_MS = [2000, 200];
/** Output waits this long, so that a quick command's goes with its result and wakes the executor once. */
const GATHER_MS = 50;
/** About how long the executor takes to ask for the files that a command has changed. */
const LOOK_AT_CHANGES_MS = 3;
const CLOCK_TICK_MS = 10;
const STOP_WITHIN_MS = 5000;
const KILLED = 128 + constants.signals.SIGKILL;

interface Tracked {
  id: number;
  /** Until the command's shell has exited. */
  launcher: Launcher | undefined;
  backstop: NodeJS.Timeout;
}

/** Runs commands, and knows which processes belong to which. */
export class Commands {
  readonly #wire: Wire;
  readonly #setup: Setup;
  readonly #changes: ChangeTracker;
  readonly #launchers: Launchers;
  readonly #usage: Usage;
  /** The commands that may still have processes, by their stamps. */
  readonly #tracked = new Map<number, Tracked>();
  #lastStamp = 0;

  constructor(wire: Wire, setup: Setup, env: Record<string, string>, changes: ChangeTracker) {
    this.#changes = changes;
    this.#wire = wire;
    this.#setup = setup;
    this.#launchers = new Launchers(env);
    this.#usage = new Usage(setup.allowance, {
      pids: () => this.#pids(),
      entries: () => this.#all(),
      isBusy: () => this.#tracked.values().some(({ launcher }) => launcher) || this.#all().length > 0,
      stop: (id) => this.stop(id),
    });
    setImmediate(() => this.#launchers.prepare());
  }

  /** Gets ready for the next command, once the reply to the last one has left. Starting a launcher holds up all else. */
  #prepare(last: Launcher, changes: Changes): void {
    const prepare = () => this.#launchers.prepare(last);
    if (last.isOpen || changes === 'unknown' || changes.length === 0) setImmediate(prepare);
    else setTimeout(prepare, LOOK_AT_CHANGES_MS);
  }

  async run(run: Run): Promise<Exit> {
    const lane = this.#wire.lane(run.id);
    const errorLane = run.errorLane ? this.#wire.lane(run.errorLane) : undefined;
    const input = run.inputLane ? openConnection(this.#wire, run.inputLane) : undefined;
    if (this.#setup.scratch) ensureScratch();
    const began = performance.now();
    const stamp = Math.max(this.#lastStamp + 1, uptime() + CLOCK_TICK_MS);
    this.#lastStamp = stamp;
    const launcher = this.#launchers.take(stamp);
    const exited = launcher.run(this.#prelude(run, stamp), run.script, input);
    lane.cork();
    const gathering = setTimeout(() => lane.uncork(), GATHER_MS);
    launcher.stdout.sendTo(lane, run.maxOutputBytes);
    if (errorLane) launcher.stderr.sendTo(errorLane, run.maxOutputBytes);

    const limitMs = this.#setup.processSeconds * 1000;
    const backstop = setTimeout(() => void this.stop(run.id), timerMs(limitMs + BACKSTOP_MS));
    const tracked: Tracked = { id: run.id, launcher, backstop };
    this.#tracked.set(stamp, tracked);
    this.#usage.watch();
    let snapshot: ProcessEntry[] = [];
    const photograph = () => {
      const entries = this.list();
      if (snapshot.length === 0 || performance.now() - began < limitMs) snapshot = entries;
    };
    const photographers = SNAPSHOT_LEADS_MS.map((lead) => setTimeout(photograph, timerMs(limitMs - lead)));
    const exitCode = await exited.finally(() => {
      for (const timer of [gathering, ...photographers]) clearTimeout(timer);
      tracked.launcher = undefined;
    });

    const durationMs = performance.now() - began;
    const killedAtLimit = exitCode === KILLED && durationMs >= limitMs - 3 * CLOCK_TICK_MS;
    const { outOfMemory, exceeded } = await this.#usage.takeVerdict();
    const changes = await this.#changes.take();
    const pids = this.#pids();
    if (pids.length > 0) launcher.close();
    // Many sandboxes may have fallen due together, and the watchdog needs the processor.
    if (!killedAtLimit) this.#prepare(launcher, changes);
    return {
      changes,
      exitCode,
      durationMs,
      killedAtLimit,
      snapshot: killedAtLimit ? snapshot : [],
      outOfMemory,
      exceeded,
      droppedBytes: launcher.stdout.finish() + launcher.stderr.finish(),
      // The watchdog is still at work on the rest of a command that it has killed.
      processes: this.list(pids).filter(({ commandId }) => !killedAtLimit || commandId !== run.id),
    };
  }

  list(pids = this.#pids()): ProcessEntry[] {
    return this.#all(pids).slice(0, MAX_LISTED);
  }

  async stop(id: number | undefined): Promise<boolean> {
    const isMeant = (commandId: number) => id === undefined || commandId === id;
    if (id === undefined) this.#launchers.dismiss();
    // A launcher may have yet to start the shell, or may have been stopped by it.
    for (const { id, launcher } of this.#tracked.values()) if (isMeant(id)) launcher?.kill();
    return killUntilGone(() => this.#all().filter(({ commandId }) => isMeant(commandId)), killPids, STOP_WITHIN_MS);
  }

  #pids(): number[] {
    return allPids().filter((pid) => pid !== 1 && pid !== process.pid && !this.#launchers.has(pid));
  }

  #all(pids = this.#pids()): ProcessEntry[] {
    const entries = readEntries(pids.flatMap((pid) => readStat(pid) ?? []).filter(isFromCommand));
    const stamps = new Set(entries.map(({ commandId }) => commandId));
    for (const [stamp, { launcher, backstop }] of this.#tracked) {
      if (launcher || stamps.has(stamp) || pids.length > entries.length) continue;
      clearTimeout(backstop);
      this.#tracked.delete(stamp);
    }
    // A shell has its launcher's stamp, which lies ahead, while it waits and until it has read its script.
    const starting = new Map(this.#tracked.values().map((command) => [command.launcher?.stamp, command]));
    return entries.flatMap((entry) => {
      const command = this.#tracked.get(entry.commandId) ?? starting.get(entry.commandId);
      const isWaiting = !command && entry.ageSeconds === 0;
      return isWaiting ? [] : [{ ...entry, commandId: command?.id ?? 0 }];
    });
  }

  #prelude(run: Run, stamp: number): string {
    const { maxProcesses } = this.#setup;
    return [
      ...(run.errorLane ? [] : ['exec 2>&1']),
      ...(run.inputLane ? [] : ['exec </dev/null']),
      `${stampCommand(stamp)} || exit 126`,
      `ulimit -c 0 ${maxProcesses ? `-u ${maxProcesses}` : ''} 2>/dev/null`,
      `cd ${ROOT} || exit 126`,
      ...Object.entries(run.env).map(([name, value]) => `export ${shellQuote(`${name}=${value}`)}`),
      'SECONDS=0',
    ].join('; ');
  }
}

/** Node takes a delay past 32 bits for none. */
const timerMs = (ms: number) => Math.min(Math.max(ms, 0), 2 ** 31 - 1);
