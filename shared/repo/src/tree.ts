import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import { readBlobs } from './blobs.ts';
import { fields } from './git.ts';
import type { Mirror } from './mirror.ts';

/** Git's modes: a plain file, an executable, a symbolic link, a submodule. */
export type FileMode = '100644' | '100755' | '120000' | '160000';

export interface Entry {
  mode: FileMode;
  id: string;
}

/** The files of one commit or tree. */
export interface Tree {
  /** Every file, from the root, in git's order. */
  paths: readonly string[];
  entries: ReadonlyMap<string, Entry>;
  /** A file's bytes, through links that stay in the tree; undefined if there is no such file. */
  bytes(path: string): Promise<Buffer | undefined>;
  /** The same as text. */
  read(path: string): Promise<string | undefined>;
}

const MAX_LINKS = 8;

const listings = new LRUCache<string, ReadonlyMap<string, Entry>>({
  maxSize: 150_000,
  sizeCalculation: (entries) => entries.size + 500,
});

const underWay = new Map<string, Promise<Map<string, Entry>>>();

/** `id` is the full name of a commit or a tree. */
export async function readTree(mirror: Mirror, id: string): Promise<Tree> {
  const entries = listings.get(id) ?? (await listOnce(mirror, id));
  async function read(path: string, links = 0): Promise<Buffer | undefined> {
    const entry = entries.get(path);
    if (!entry || entry.mode === '160000' || links > MAX_LINKS) return undefined;
    const bytes = (await readBlobs(mirror, [entry.id])).get(entry.id);
    return entry.mode === '120000' ? read(posix.join(posix.dirname(path), String(bytes)), links + 1) : bytes;
  }
  return {
    paths: [...entries.keys()],
    entries,
    bytes: (path) => read(path),
    read: async (path) => (await read(path))?.toString(),
  };
}

/** Several parts of a task ask for the same tree at the same moment. */
function listOnce(mirror: Mirror, id: string): Promise<Map<string, Entry>> {
  return underWay.getOrInsertComputed(mirror.dir + id, (key) =>
    list(mirror.tiedTo(undefined), id).finally(() => underWay.delete(key)),
  );
}

async function list(mirror: Mirror, id: string): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  for (const row of fields(await mirror.git(['ls-tree', '-r', '-z', id]))) {
    const tab = row.indexOf('\t');
    entries.set(row.slice(tab + 1), { mode: row.slice(0, 6) as FileMode, id: row.slice(tab - 40, tab) });
  }
  listings.set(id, entries);
  return entries;
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

export function isRegular(entry: Entry | undefined): entry is Entry {
  return entry?.mode === '100644' || entry?.mode === '100755';
}
