import { child, split } from '@opav/sandbox';
import type { Difference } from '../changes.ts';
import { type Entry, sameEntry } from '../tree.ts';

/** The files of a tree by folder, so that a look at one path costs the same in a repository of any size. */
export class FileIndex {
  readonly #files = new Map<string, Entry>();
  readonly #folders = new Map<string, Set<string>>();

  constructor(entries: Iterable<[string, Entry]> = []) {
    for (const [path, entry] of entries) this.set(path, entry);
  }

  get(path: string): Entry | undefined {
    return this.#files.get(path);
  }

  hasFolder(path: string): boolean {
    return this.#folders.has(path);
  }

  has(path: string): boolean {
    return this.#files.has(path) || this.#folders.has(path);
  }

  names(folder: string): Iterable<string> {
    return this.#folders.get(folder) ?? [];
  }

  /** The file at `path`, or every file below it. */
  *under(path: string): Generator<[string, Entry]> {
    const entry = this.#files.get(path);
    if (entry) yield [path, entry];
    for (const name of this.names(path)) yield* this.under(child(path, name));
  }

  set(path: string, entry: Entry): void {
    this.#files.set(path, entry);
    for (let at = path, isNew = true; at && isNew;) {
      const [folder, name] = split(at);
      const names = this.#folders.getOrInsertComputed(folder, () => new Set());
      isNew = names.size === 0;
      names.add(name);
      at = folder;
    }
  }

  delete(path: string): void {
    this.#files.delete(path);
    for (let at = path; at && !this.has(at);) {
      const [folder, name] = split(at);
      const names = this.#folders.get(folder);
      names?.delete(name);
      if (names?.size === 0) this.#folders.delete(folder);
      at = folder;
    }
  }

  apply(differences: readonly Pick<Difference, 'path' | 'to'>[]): void {
    for (const { path, to } of differences) if (!to) this.delete(path);
    for (const { path, to } of differences) if (to) this.set(path, to);
  }

  /** What would turn this into `other`, among `paths`. */
  differences(other: FileIndex, paths: Iterable<string>): Difference[] {
    const pairs = [...paths].sort().map((path) => ({ path, from: this.get(path), to: other.get(path) }));
    return pairs.filter(({ from, to }) => !sameEntry(from, to));
  }
}
