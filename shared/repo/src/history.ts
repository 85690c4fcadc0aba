import { LRUCache } from 'lru-cache';
import { fields } from './git.ts';
import type { Mirror } from './mirror.ts';

export interface Commit {
  id: string;
  /** The first parent; empty for a root. */
  parent: string;
  subject: string;
  message: string;
}

/** A commit's name fixes its history, and many tasks start from the same one. */
const recent = new LRUCache<string, Commit[]>({ max: 100 });

/** The last commits up to the commit `head`, newest first, merges aside. */
export async function recentCommits(mirror: Mirror, head: string, count: number): Promise<Commit[]> {
  const key = `${mirror.dir} ${head} ${count}`;
  const commits = recent.get(key) ?? (await log(mirror, [`--max-count=${count}`, head]));
  recent.set(key, commits);
  return commits;
}

/** The commits that `head` has and none of `bases` has, oldest first, merges aside. */
export async function commitsSince(mirror: Mirror, bases: string[], head: string): Promise<Commit[]> {
  if (bases.includes(head)) return [];
  return log(mirror, ['--reverse', '--topo-order', head, ...bases.map((base) => `^${base}`)]);
}

export async function isAncestor(mirror: Mirror, older: string, newer: string): Promise<boolean> {
  return older === newer || (await mirror.attempt(['merge-base', '--is-ancestor', older, newer])).exitCode === 0;
}

/** The newest commit that both have; undefined if they share no history. */
export async function mergeBase(mirror: Mirror, a: string, b: string): Promise<string | undefined> {
  return (await mirror.attempt(['merge-base', a, b])).stdout.toString().trim() || undefined;
}

async function log(mirror: Mirror, range: string[]): Promise<Commit[]> {
  return fields(await mirror.git(['log', '-z', '--no-merges', '--format=%H%n%P%n%B', ...range, '--'])).map((row) => {
    const [id = '', parent = '', ...body] = row.split('\n');
    return { id, parent, subject: body[0] ?? '', message: body.join('\n').trimEnd() };
  });
}
