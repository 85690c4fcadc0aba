import { LRUCache } from 'lru-cache';
import { fields } from './git.ts';
import type { Mirror } from './mirror.ts';

export interface Commit {
  id: string;
  /** The first parent; empty for a root. */
  parent: string;
  message: string;
}

export interface Ancestor {
  id: string;
  tree: string;
  parents: string[];
  subject: string;
}

/** Enough for `git log` and `git blame` to tell the model something, and few enough to send to a sandbox at once. */
const RECENT_COMMITS = 100;

/** A commit's name fixes its history, and each task asks for it several times. */
const recent = new LRUCache<string, Promise<Ancestor[]>>({ max: 32 });

/** The commit `head` and its nearest ancestors, newest first. */
export function recentHistory(mirror: Mirror, head: string): Promise<Ancestor[]> {
  const key = `${mirror.edition} ${head}`;
  const known = recent.get(key);
  if (known) return known;
  // A sharer's task may end first, so the work is not tied to any one signal.
  const reading = log(mirror.tiedTo(undefined), '%H%n%T%n%P%n%s', [`--max-count=${RECENT_COMMITS}`, head]).then(
    (rows) =>
      rows.map(([id = '', tree = '', parents, subject = '']) => ({
        id,
        tree,
        parents: parents?.match(/\w+/g) ?? [],
        subject,
      })),
  );
  recent.set(key, reading);
  reading.catch(() => recent.delete(key));
  return reading;
}

export async function treeOf(mirror: Mirror, commit: string): Promise<string> {
  const [newest] = await recentHistory(mirror, commit);
  if (!newest) throw new Error(`${commit} is no commit`);
  return newest.tree;
}

/** The commits that `head` has and none of `bases` has, oldest first, merges aside. */
export async function commitsSince(mirror: Mirror, bases: string[], head: string): Promise<Commit[]> {
  if (bases.includes(head)) return [];
  const range = ['--no-merges', '--reverse', '--topo-order', head, ...bases.map((base) => `^${base}`)];
  return (await log(mirror, '%H%n%P%n%B', range)).map(([id = '', parent = '', ...body]) => ({
    id,
    parent,
    message: body.join('\n').trimEnd(),
  }));
}

export async function isAncestor(mirror: Mirror, older: string, newer: string): Promise<boolean> {
  return older === newer || (await mirror.attempt(['merge-base', '--is-ancestor', older, newer])).exitCode === 0;
}

/** The newest commit that both have; undefined if they share no history. */
export async function mergeBase(mirror: Mirror, a: string, b: string): Promise<string | undefined> {
  return (await mirror.attempt(['merge-base', a, b])).stdout.toString().trim() || undefined;
}

/** The lines that `format` gives for each commit. */
async function log(mirror: Mirror, format: string, range: string[]): Promise<string[][]> {
  return fields(await mirror.git(['log', '-z', `--format=${format}`, ...range, '--'])).map((row) => row.split('\n'));
}
