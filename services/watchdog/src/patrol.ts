import { sleep } from '@opav/bus';
import type { Listed } from '@opav/sandbox';
import { guardProcesses, type Post } from './process-limit.ts';

const ROUND_MS = 500;

/** Finds the installation's sandboxes through the backend, guards each, and removes it at its deadline. It needs no NATS. */
export class Patrol {
  readonly #post: Post;
  readonly #installation: string;
  readonly #guards = new Map<string, AbortController>();
  readonly #removals = new Map<string, Promise<void>>();
  /** As of the latest round. */
  sandboxes: Listed[] = [];

  constructor(post: Post, installation: string) {
    this.#post = post;
    this.#installation = installation;
  }

  /** Goes round until `signal` aborts, and tells after each round whether the backend answered. */
  async run(signal: AbortSignal, onRound: (sighted: boolean) => void): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.round();
        onRound(true);
      } catch (err) {
        this.#post.logger.warn({ err }, 'could not list the sandboxes');
        onRound(false);
      }
      const now = Date.now();
      const waits = this.sandboxes.map(({ labels }) => labels.deadline - now).filter((ms) => ms >= 0);
      await sleep(Math.min(ROUND_MS, ...waits), signal);
    }
    for (const guard of this.#guards.values()) guard.abort();
    await Promise.all(this.#removals.values());
  }

  async round(): Promise<void> {
    const askedAt = Date.now();
    this.sandboxes = await this.#post.driver.list(this.#installation);
    const present = new Set(this.sandboxes.map(({ id }) => id));
    for (const [id, guard] of this.#guards) {
      if (present.has(id)) continue;
      guard.abort();
      this.#guards.delete(id);
    }
    for (const sandbox of this.sandboxes) {
      if (sandbox.labels.deadline <= askedAt) this.remove(sandbox, 'its deadline has passed');
      if (this.#guards.has(sandbox.id)) continue;
      const guard = new AbortController();
      this.#guards.set(sandbox.id, guard);
      void guardProcesses(this.#post, sandbox, guard.signal);
    }
  }

  /** A removal that fails is tried again when its cause is next noticed. */
  remove({ id, labels }: Listed, why: string): void {
    if (this.#removals.has(id)) return;
    const { driver, logger } = this.#post;
    const removal = driver
      .destroy(id)
      .then(() => logger.info({ task: labels.task, sandbox: id, why }, 'removed a sandbox'))
      .catch((err) => logger.error({ err, task: labels.task, sandbox: id }, 'could not remove a sandbox'))
      .finally(() => this.#removals.delete(id));
    this.#removals.set(id, removal);
  }
}
