import { hash, randomUUID } from 'node:crypto';
import { type FileHandle, mkdir, open, readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { type Environment, opavHome, readSettings } from '@opav/protocol';
import * as z from 'zod';

/** Part of every key. Raise it when the layout of what is stored changes. */
const FORMAT = 1;

const DAY_MS = 86_400_000;

const settings = {
  OPAV_CACHE_DAYS: z.coerce.number().nonnegative().default(7),
  OPAV_CACHE_MB: z.coerce.number().nonnegative().default(4096),
};

/** This host's cache of baselines and dependencies. Only verifiers write to it. */
export function openCache(env: Environment): Cache {
  const { OPAV_CACHE_DAYS: days, OPAV_CACHE_MB: megabytes } = readSettings(settings, env);
  return new Cache(join(opavHome(env), 'checks'), { maxAgeMs: days * DAY_MS, maxBytes: megabytes * 2 ** 20 });
}

export interface CacheLimits {
  maxAgeMs: number;
  maxBytes: number;
}

/** Files by key, in a folder that several verifiers may share. Losing any of it costs only time. */
export class Cache {
  readonly #dir: string;
  readonly limits: CacheLimits;

  constructor(dir: string, limits: CacheLimits) {
    this.#dir = dir;
    this.limits = limits;
  }

  /** The caller closes the file. */
  async open(key: unknown): Promise<FileHandle | undefined> {
    const path = this.#pathOf(key);
    try {
      const { mtime } = await stat(path);
      if (Date.now() - mtime.getTime() > this.limits.maxAgeMs) return undefined;
      await utimes(path, new Date(), mtime);
      return await open(path);
    } catch {
      return undefined;
    }
  }

  async has(key: unknown): Promise<boolean> {
    await using file = await this.open(key);
    return file !== undefined;
  }

  /** Stores what `fill` writes, if it returns true. A reader sees all of it or none. */
  async store(key: unknown, fill: (file: FileHandle) => Promise<boolean>): Promise<void> {
    if (this.limits.maxAgeMs === 0) return;
    await mkdir(this.#dir, { recursive: true, mode: 0o700 });
    const draft = join(this.#dir, `${randomUUID()}.draft`);
    try {
      await using file = await open(draft, 'wx', 0o600);
      if (await fill(file)) await rename(draft, this.#pathOf(key));
    } finally {
      await rm(draft, { force: true });
    }
    await this.sweep();
  }

  /** Removes what is too old, and then what was used longest ago until the rest fits. */
  async sweep(): Promise<void> {
    const names = await readdir(this.#dir).catch(() => []);
    const described = names.map(async (name) => {
      const path = join(this.#dir, name);
      return stat(path).then(
        ({ size, atimeMs, mtimeMs }) => [{ path, size, atimeMs, mtimeMs }],
        () => [],
      );
    });
    let room = this.limits.maxBytes;
    for (const file of (await Promise.all(described)).flat().sort((a, b) => b.atimeMs - a.atimeMs)) {
      const expired = Date.now() - file.mtimeMs > this.limits.maxAgeMs;
      if (expired || (file.size > room && !file.path.endsWith('.draft'))) await rm(file.path, { force: true });
      else room -= file.size;
    }
  }

  #pathOf(key: unknown): string {
    return join(this.#dir, hash('sha256', JSON.stringify([FORMAT, key])));
  }
}
