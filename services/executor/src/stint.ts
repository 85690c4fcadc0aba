import { setMaxListeners } from 'node:events';
import { type Service, type TaskLog, watchdogAlive } from '@opav/bus';
import {
  type Checkpoint,
  type Concern,
  type EventDraft,
  type Kind,
  type Preparation,
  submission,
  type Task,
} from '@opav/protocol';
import { type Mirror, openMirror } from '@opav/repo';
import { Memory, Redactor } from '@opav/rules';
import { type Sandboxes, taskSecrets } from '@opav/sandbox';
import { History } from './history.ts';
import type { Settings } from './settings.ts';
import type { KeptWorkbenches } from './workbench/kept.ts';
import { openWorkbench } from './workbench/open.ts';
import type { Workbench } from './workbench/workbench.ts';

export interface Executor extends Service {
  settings: Settings;
  sandboxes: Sandboxes;
  kept: KeptWorkbenches;
}

/** This replica's hold on one task, from its claim until the task pauses, ends or passes to another. */
export class Stint implements AsyncDisposable {
  readonly executor: Executor;
  readonly log: TaskLog;
  readonly signal: AbortSignal;
  readonly task: Task;
  readonly redactor: Redactor;
  /** Whether the sandbox may hold effects that the log lacks. Such a sandbox is never kept. */
  unrecorded = false;
  readonly #number: number;
  readonly #over = new AbortController();
  readonly #history = new History();
  readonly #memory = new Memory();
  #mirror: Promise<Mirror> | undefined;
  #workbench: Promise<Workbench> | undefined;
  #opened: Workbench | undefined;

  constructor(executor: Executor, log: TaskLog, signal: AbortSignal) {
    this.executor = executor;
    this.log = log;
    this.#number = log.state.stint;
    this.signal = AbortSignal.any([signal, this.#over.signal]);
    setMaxListeners(0, this.signal);
    this.task = submission(log.state).task;
    this.redactor = new Redactor(taskSecrets(log.state, executor.env));
  }

  get history(): History {
    return this.#history.catchUp(this.log.events);
  }

  /** What every judge of the rules is given. */
  get context() {
    this.#memory.catchUp(this.log.events);
    return { state: this.log.state, memory: this.#memory };
  }

  /** The preparation, with the base as it now stands. */
  get prepared(): Preparation {
    const { prepared, baseCommit } = this.log.state;
    if (!prepared) throw new Error(`Task ${this.log.id} is not prepared yet`);
    return { ...prepared, baseCommit: baseCommit ?? prepared.baseCommit };
  }

  /** The task's text, fit for a branch name, a commit or a pull request. */
  get description(): string {
    return this.log.state.prepared?.issue?.title ?? this.redactor.redact(this.task.task).text;
  }

  get kind(): Kind | undefined {
    return this.task.kind ?? this.history.plan?.kind;
  }

  /** The commit that the task's own work is laid on: the base, or the tip of the branch that it continues. */
  get origin(): string {
    return this.task.branch ? this.prepared.startCommit : this.prepared.baseCommit;
  }

  /** Whether a pause has ended this stint. A quick decision may have ended the pause already. */
  get wasPaused(): boolean {
    const { open, stint, ended } = this.log.state;
    return !ended && (open !== undefined || stint > this.#number);
  }

  mirror(): Promise<Mirror> {
    const { bus, env } = this.executor;
    const { state } = this.log;
    this.#mirror ??= bus.repos
      .urlOf(state)
      .then(async (url) => (await openMirror(url, env, this.signal)).forTask(state));
    return this.#mirror;
  }

  /** The task's sandbox, with its files and set-up in place. */
  workbench(): Promise<Workbench> {
    this.#workbench ??= this.#first().then((opened) => (this.#opened = opened));
    return this.#workbench;
  }

  /** Has a lost sandbox built again from the checkpoint. Within a call, that would silently drop what the call has done. */
  replaceLostWorkbench(): void {
    const lost = this.#opened;
    if (!lost?.sandbox.lost.aborted) return;
    this.#opened = undefined;
    this.#workbench = lost.destroy().then(async () => (this.#opened = await openWorkbench(this)));
    // Whoever needs it next meets the error.
    this.#workbench.catch(() => {});
  }

  watchdogAlive(): Promise<void> {
    return watchdogAlive(this.executor.bus, this.executor.sandboxes.scope, this.signal);
  }

  /** Stores what is new in the workspace. The checkpoint counts once an event holds it. */
  async save(): Promise<Checkpoint | undefined> {
    return (await this.workbench()).workspace.save((pack) => this.executor.bus.blobs.put(this.log.id, pack));
  }

  /** Appends an event that accounts for all that has happened in the sandbox. */
  async record(draft: EventDraft): Promise<void> {
    await this.log.append(draft);
    this.unrecorded = false;
  }

  /** Only what is for people is redacted: the rest are keys, which a secret that is a common word must not alter. */
  redacted({ summary, details, ...keys }: Concern): Concern {
    return { ...keys, ...this.redactor.redactAll({ summary, details }) };
  }

  /** Pauses the task for a human on the first concern, which ends this stint. The next finds the decision in the log. */
  async pause(...[concern]: Concern[]): Promise<never> {
    if (concern) await this.log.raise(this.redacted(concern));
    this.signal.throwIfAborted();
    throw new Error(`Task ${this.log.id} could not be paused`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#over.abort(new Error(`The stint of ${this.log.id} is over`));
    const workbench = await this.#workbench?.catch(() => undefined);
    if (workbench && this.wasPaused && !this.unrecorded) await this.executor.kept.keep(this.log, workbench);
    else await workbench?.destroy();
  }

  async #first(): Promise<Workbench> {
    const { kept, sandboxes } = this.executor;
    const { previousHolder } = this.history;
    const workbench = await kept.take(this.log, previousHolder);
    if (workbench) return workbench;
    // The log fences an earlier holder's appends, but not what its commands do.
    if (previousHolder) await sandboxes.destroyAll(this.log.id, 'work');
    return openWorkbench(this);
  }
}
