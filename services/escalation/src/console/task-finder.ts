import type { Bus } from '@opav/bus';
import type { Status } from '@opav/protocol';

/** The index says nothing when a task expires, so the copy is dropped after this long, and made again if asked for. */
const LIFE_MS = 600_000;

/** Searches a live copy of the list of tasks. */
export class TaskFinder {
  readonly #bus: Bus;
  readonly #stopping: AbortSignal;
  /** The oldest first. */
  #tasks: Promise<Map<string, Status>> | undefined;

  constructor(bus: Bus, stopping: AbortSignal) {
    this.#bus = bus;
    this.#stopping = stopping;
  }

  /** The tasks that match, the newest first. */
  async find({ status, search }: { status?: Status['status'] | undefined; search: string }): Promise<Status[]> {
    this.#tasks ??= this.#load();
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const hasWords = ({ id, title, repo, branch }: Status) =>
      words.every((word) => [id, title, repo, branch].some((text) => text?.toLowerCase().includes(word)));
    return [...(await this.#tasks).values()]
      .filter((task) => (!status || task.status === status) && hasWords(task))
      .reverse();
  }

  #load(): Promise<Map<string, Status>> {
    const { index } = this.#bus;
    const tasks = index.list().then((list) => new Map(list.reverse().map((status) => [status.id, status])));
    const keepUp = async () => {
      const known = await tasks;
      const signal = AbortSignal.any([this.#stopping, AbortSignal.timeout(LIFE_MS)]);
      for await (const status of index.watch(signal)) known.set(status.id, status);
    };
    const forget = () => {
      this.#tasks = undefined;
    };
    keepUp().then(forget, forget);
    return tasks;
  }
}
