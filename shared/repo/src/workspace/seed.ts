import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { lines } from '../git.ts';
import { recentHistory } from '../history.ts';
import { type Mirror, touch } from '../mirror.ts';

/** A commit with its recent history and nothing later, as a pack file that all sandboxes on that commit share. */
export interface Seed {
  file: string;
  /** The commits at which the history is cut. */
  shallow: string[];
}

const underWay = new Map<string, Promise<Seed>>();

export function seedFor(mirror: Mirror, commit: string): Promise<Seed> {
  const file = join(mirror.dir, 'seeds', `${commit}.pack`);
  // A sharer's task may end first, so the work is not tied to any one signal.
  return underWay.getOrInsertComputed(file, () =>
    build(mirror.tiedTo(undefined), commit, file).finally(() => underWay.delete(file)),
  );
}

async function build(mirror: Mirror, commit: string, file: string): Promise<Seed> {
  // The cut is kept with the pack, because a shallow mirror may since have gained history that the pack lacks.
  const cut = `${file}.shallow`;
  if ((await touch(file)) && (await touch(cut))) return { file, shallow: lines(await readFile(cut)) };
  const shallow = await boundary(mirror, commit);
  const draft = join(mirror.dir, 'seeds', randomUUID());
  await mkdir(draft, { recursive: true });
  try {
    const revisions = [...shallow.map((id) => `--shallow ${id}`), commit, ''].join('\n');
    // Deltas that exist are reused, and no time goes into finding more. A partial clone lacks old blobs.
    const pack = [
      'pack-objects',
      '--revs',
      '--quiet',
      '--window=0',
      '--compression=1',
      '--delta-base-offset',
      '--missing=allow-any',
    ];
    const [name] = lines(await mirror.git([...pack, join(draft, 'seed')], revisions));
    await writeFile(join(draft, 'shallow'), shallow.join('\n'));
    await rename(join(draft, `seed-${name}.pack`), file);
    await rename(join(draft, 'shallow'), cut);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return { file, shallow };
}

async function boundary(mirror: Mirror, commit: string): Promise<string[]> {
  const parentsOf = new Map((await recentHistory(mirror, commit)).map(({ id, parents }) => [id, parents]));
  const cutAlready = await readFile(join(mirror.dir, 'shallow'), 'utf8').catch(() => '');
  const isCut = (id: string, parents: string[]) =>
    cutAlready.includes(id) || parents.some((parent) => !parentsOf.has(parent));
  return [...parentsOf].filter(([id, parents]) => isCut(id, parents)).map(([id]) => id);
}
