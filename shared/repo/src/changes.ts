import { readBlobs } from './blobs.ts';
import { fields } from './git.ts';
import type { Mirror } from './mirror.ts';
import type { Entry, FileMode } from './tree.ts';

/** No `from` means added, and no `to` means deleted. A rename is one of each. */
export interface Difference {
  path: string;
  from: Entry | undefined;
  to: Entry | undefined;
}

/** A difference with its contents. Those of a link are its target, and those of a submodule the name of its commit. */
export interface Change extends Difference {
  status: 'added' | 'modified' | 'deleted';
  /** The new blob, or the old one if the file is deleted. */
  id: string;
  before(): Promise<Buffer | undefined>;
  after(): Promise<Buffer | undefined>;
}

export interface FileStat {
  path: string;
  added: number;
  removed: number;
}

const DIFF = ['diff-tree', '-r', '--no-renames'];

/** What differs between two commits or trees. */
export async function readChanges(mirror: Mirror, from: string, to: string): Promise<Change[]> {
  return from === to ? [] : withContents(mirror, parseRawDiff(fields(await mirror.git([...DIFF, '-z', from, to]))));
}

/** Contents come from `known`, or else from the mirror: all at once, when the first is asked for. */
export function withContents(
  mirror: Mirror,
  differences: Difference[],
  known: ReadonlyMap<string, Buffer> = new Map(),
): Change[] {
  let stored: Promise<Map<string, Buffer>> | undefined;
  async function load(side: Entry | undefined) {
    if (!side) return undefined;
    if (side.mode === '160000') return Buffer.from(side.id);
    if (known.has(side.id)) return known.get(side.id);
    stored ??= readBlobs(
      mirror,
      blobsOf(differences).filter((id) => !known.has(id)),
    );
    return (await stored).get(side.id);
  }
  return differences.map(({ path, from, to }) => ({
    path,
    from,
    to,
    status: from && to ? 'modified' : to ? 'added' : 'deleted',
    id: (to ?? from)?.id ?? '',
    before: () => load(from),
    after: () => load(to),
  }));
}

interface Version extends Entry {
  bytes: Buffer;
}

/** A changed file with its contents at hand, so that what looks at a diff needs no I/O. */
export interface LoadedChange {
  path: string;
  before: Version | undefined;
  after: Version | undefined;
}

export function loaded(changes: readonly Change[]): Promise<LoadedChange[]> {
  return Promise.all(
    changes.map(async ({ path, from, to, ...contents }) => {
      const [old, now] = await Promise.all([contents.before(), contents.after()]);
      return { path, before: from && old && { ...from, bytes: old }, after: to && now && { ...to, bytes: now } };
    }),
  );
}

export function blobsOf(differences: Difference[]): string[] {
  const sides = differences.flatMap(({ from, to }) => [from, to]);
  return sides.flatMap((side) => (side && side.mode !== '160000' ? [side.id] : []));
}

/** Lines added and removed in each file; zero for a binary one. */
export async function diffStat(mirror: Mirror, from: string, to: string): Promise<FileStat[]> {
  if (from === to) return [];
  return fields(await mirror.git([...DIFF, '-z', '--numstat', from, to])).map((row) => {
    const [added, removed, ...path] = row.split('\t');
    return { path: path.join('\t'), added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}

/** A unified diff for people. */
export async function diffText(mirror: Mirror, from: string, to: string): Promise<string> {
  const args = ['-c', 'core.quotePath=false', 'diff-tree', '-r', '-p', '-M', from, to, '--'];
  return (await mirror.git(args)).toString();
}

export function parseRawDiff(rows: string[]): Difference[] {
  const side = (mode = '', id = '') => (mode === '000000' ? undefined : { mode: mode as FileMode, id });
  const changes: Difference[] = [];
  for (let at = 0; at + 1 < rows.length; at += 2) {
    const [oldMode, newMode, oldId, newId] = String(rows[at]).slice(1).split(' ');
    changes.push({ path: String(rows[at + 1]), from: side(oldMode, oldId), to: side(newMode, newId) });
  }
  return changes;
}
