import { lstatSync, readdirSync, statfsSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { HOME, ROOT } from '../layout.ts';
import { readProc } from '../process-table.ts';

const WRITABLE = [ROOT, HOME, '/tmp', '/dev/shm'];
const BLOCK_BYTES = 512;
/** Less than this is not growth: a command that cleans up writes a little too. */
const SLACK_BYTES = 4 << 20;
/** Others may free as much as the sandbox writes in the same moment, so the files are also counted now and then. */
const RECOUNT_MS = 15_000;
const REST_PER_COUNT = 200;

/** How full the file systems under the sandbox are, with whatever else is on them. */
function fileSystemBytes(): number {
  return [ROOT, '/dev/shm']
    .map((path) => statfsSync(path))
    .reduce((sum, fs) => sum + (fs.blocks - fs.bfree) * fs.bsize, 0);
}

/** Such as a toolchain that the host keeps under `/tmp`. */
function readOnlyMounts(): Set<string> {
  const decoded = (path: string) => path.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(Number(`0o${octal}`)));
  const mounts = readProc('self/mountinfo').matchAll(/^(?:\S+ ){4}(\S+) ro[, ]/gm);
  return new Set(mounts.map(([, path = '']) => decoded(path)));
}

async function ownBytes(): Promise<number> {
  const foreign = readOnlyMounts();
  const linked = new Set<number>();
  const folders = [...WRITABLE];
  let total = 0;
  for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
    try {
      for (const name of readdirSync(folder)) {
        const stats = lstatSync(`${folder}/${name}`, { throwIfNoEntry: false });
        if (!stats || linked.has(stats.ino) || foreign.has(`${folder}/${name}`)) continue;
        if (stats.isDirectory()) folders.push(`${folder}/${name}`);
        else if (stats.nlink > 1) linked.add(stats.ino);
        total += stats.blocks * BLOCK_BYTES;
      }
    } catch {
      // It has gone, or is locked.
    }
    await nextTurn();
  }
  return total;
}

/** Knows when the sandbox's files outgrow a limit. It counts them once the disk has filled enough for that. */
export class DiskGauge {
  readonly #limit: number;
  #own = 0;
  /** What others free must not hide what the sandbox writes, so only the rises are added up. */
  #risen = 0;
  #level = fileSystemBytes();
  #countAgainAt = performance.now() + RECOUNT_MS;

  constructor(limitMb: number) {
    this.#limit = limitMb * 2 ** 20;
  }

  /** Whether the files are past the limit and have grown since they were last counted. */
  async isOverflowing(): Promise<boolean> {
    const level = fileSystemBytes();
    this.#risen += Math.max(0, level - this.#level);
    this.#level = level;
    const tolerated = Math.max(this.#limit, this.#own + SLACK_BYTES);
    if (this.#own + this.#risen <= tolerated && performance.now() < this.#countAgainAt) return false;
    await this.recount();
    return this.#own > tolerated;
  }

  async recount(): Promise<void> {
    [this.#risen, this.#level] = [0, fileSystemBytes()];
    const began = performance.now();
    this.#own = await ownBytes();
    this.#countAgainAt = performance.now() + Math.max(RECOUNT_MS, (performance.now() - began) * REST_PER_COUNT);
  }
}
