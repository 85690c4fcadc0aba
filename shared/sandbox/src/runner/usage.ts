import type { Exit, Setup } from '../messages.ts';
import { killPids, type ProcessEntry, readStat } from '../process-table.ts';
import { DiskGauge } from './disk.ts';
import { largestPastLimit, outOfMemoryKills } from './memory.ts';

/** Checks grow rarer as a command runs on, so that many sandboxes which only wait cost the host little. */
const FIRST_CHECK_MS = 250;
const LONGEST_GAP_MS = 1000;

type Verdict = Pick<Exit, 'outOfMemory' | 'exceeded'>;

export interface Watched {
  pids(): number[];
  entries(): ProcessEntry[];
  /** Whether a command is under way, or has left a process. */
  isBusy(): boolean;
  stop(commandId: number | undefined): Promise<unknown>;
}

/** Kills what takes more than the sandbox's allowance, before that harms others, and remembers why. */
export class Usage {
  readonly #allowance: Setup['allowance'];
  readonly #watched: Watched;
  readonly #disk: DiskGauge;
  #verdict: Verdict = { outOfMemory: false, exceeded: null };
  #memoryKills = outOfMemoryKills();
  #isWatching = false;
  #stopping: Promise<unknown> | undefined;

  constructor(allowance: Setup['allowance'], watched: Watched) {
    this.#allowance = allowance;
    this.#watched = watched;
    this.#disk = new DiskGauge(allowance.diskMb);
  }

  /** Checks again and again, until no process is left. */
  watch(afterMs = FIRST_CHECK_MS): void {
    if (this.#isWatching) return;
    this.#isWatching = true;
    setTimeout(async () => {
      await this.#check().catch(() => {});
      this.#isWatching = false;
      if (this.#watched.isBusy()) this.watch(Math.min(afterMs * 1.25, LONGEST_GAP_MS));
    }, afterMs);
  }

  /** What has happened since the last call. A command that has just ended may have left too many processes. */
  async takeVerdict(): Promise<Verdict> {
    await this.#stopping;
    await this.#checkProcesses();
    const [verdict, memoryKills] = [this.#verdict, outOfMemoryKills()];
    verdict.outOfMemory ||= memoryKills > this.#memoryKills;
    [this.#verdict, this.#memoryKills] = [{ outOfMemory: false, exceeded: null }, memoryKills];
    return verdict;
  }

  async #check(): Promise<void> {
    const { memoryMb, diskMb } = this.#allowance;
    await this.#checkProcesses();
    const glutton = memoryMb && largestPastLimit(this.#watched.pids(), memoryMb);
    if (glutton) {
      this.#verdict.outOfMemory = true;
      killPids([glutton]);
    }
    if (!(await this.#disk.isOverflowing())) return;
    await this.#stop(undefined, { resource: 'diskMb', limit: diskMb });
    await this.#disk.recount();
  }

  async #checkProcesses(): Promise<void> {
    const limit = this.#allowance.processes;
    const threads = new Map(this.#watched.pids().map((pid) => [pid, readStat(pid)?.threads ?? 0]));
    const sum = (pids: number[]) => pids.reduce((total, pid) => total + (threads.get(pid) ?? 0), 0);
    if (sum([...threads.keys()]) <= limit) return;
    const commands = [...Map.groupBy(this.#watched.entries(), ({ commandId }) => commandId)];
    const sizes = commands.map(([id, entries]) => ({ id, size: sum(entries.map(({ pid }) => pid)) }));
    const [largest] = sizes.toSorted((a, b) => b.size - a.size);
    if (largest) await this.#stop(largest.id, { resource: 'processes', limit });
  }

  #stop(commandId: number | undefined, exceeded: Verdict['exceeded']): Promise<unknown> {
    this.#verdict.exceeded = exceeded;
    this.#stopping = this.#watched.stop(commandId);
    return this.#stopping;
  }
}
