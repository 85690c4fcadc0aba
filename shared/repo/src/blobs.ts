import { LRUCache } from 'lru-cache';
import type { Mirror } from './mirror.ts';
import { objectId } from './objects.ts';

/** Blobs that were read or written lately: the same few files are compared after every step. */
const recent = new LRUCache<string, Buffer>({
  maxSize: 16 * 2 ** 20,
  maxEntrySize: 2 * 2 ** 20,
  sizeCalculation: (bytes) => bytes.length + 100,
});

export function blobId(bytes: Buffer): string {
  return objectId({ type: 'blob', bytes });
}

export function rememberBlob(id: string, bytes: Buffer): void {
  // A copy, since a slice would keep the whole of git's output alive.
  if (bytes.length < recent.maxEntrySize) recent.set(id, Buffer.from(bytes));
}

/** Reads any number of blobs, or raw trees, with one git process at most. */
export async function readBlobs(mirror: Mirror, ids: Iterable<string>): Promise<Map<string, Buffer>> {
  const found = new Map<string, Buffer>();
  const wanted = new Set<string>();
  for (const id of ids) {
    const bytes = recent.get(id);
    if (bytes) found.set(id, bytes);
    else wanted.add(id);
  }
  if (wanted.size === 0) return found;
  for (const [id, bytes] of parseBatch(await mirror.git(['cat-file', '--batch'], [...wanted].join('\n')))) {
    found.set(id, bytes);
    rememberBlob(id, bytes);
  }
  return found;
}

/** Splits the output of `git cat-file --batch`. */
export function* parseBatch(output: Buffer): Generator<[id: string, bytes: Buffer]> {
  for (let at = 0; at < output.length;) {
    const start = output.indexOf('\n', at) + 1;
    const header = output.toString('latin1', at, start);
    const [, id, size] = header.match(/^([0-9a-f]{40}) (?:blob|tree) (\d+)\n$/) ?? [];
    if (!id) throw new Error(`Git gave no blob: ${header.slice(0, 100).trim()}`);
    yield [id, output.subarray(start, start + Number(size))];
    at = start + Number(size) + 1;
  }
}
