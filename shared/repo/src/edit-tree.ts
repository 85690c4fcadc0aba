import { readBlobs, rememberBlob } from './blobs.ts';
import type { Edit } from './fast-import.ts';
import type { Mirror } from './mirror.ts';
import { type GitObject, objectId, storeObjects } from './objects.ts';

const FOLDER = '40000';
const ID_BYTES = 20;

/** A tree's entries by name. Names are held as Latin-1, which keeps every byte and git's order. */
type Entries = Map<string, { mode: string; id: string }>;

/** A folder that edits lie in or below. */
interface Folder {
  entries: Entries;
  edits: Map<string, Edit>;
  below: Map<string, Folder>;
}

const newFolder = (): Folder => ({ entries: new Map(), edits: new Map(), below: new Map() });

/** Stores the tree that results from laying edits over a tree. Its cost follows the folders touched, not the whole. */
export async function editTree(mirror: Mirror, tree: string, edits: readonly Edit[]) {
  const objects = new Map<string, GitObject>();
  if (edits.length === 0) return { tree, objects };
  function add(object: GitObject): string {
    const id = objectId(object);
    objects.set(id, object);
    rememberBlob(id, object.bytes);
    return id;
  }
  const root = foldersOf(edits);
  await load(mirror, [[root, tree]]);
  const edited = add({ type: 'tree', bytes: rewrite(root, add) });
  await storeObjects(mirror, objects);
  return { tree: edited, objects };
}

/** Those of `objects` that a tree holds. What lies below any other object is not looked at. */
export function reachableAmong(objects: ReadonlyMap<string, GitObject>, tree: string): GitObject[] {
  const ids = new Set([tree]);
  for (const id of ids) {
    const object = objects.get(id);
    const entries = object?.type === 'tree' ? parse(object.bytes).values() : [];
    for (const entry of entries) if (objects.has(entry.id)) ids.add(entry.id);
  }
  return [...ids].flatMap((id) => objects.get(id) ?? []);
}

function foldersOf(edits: readonly Edit[]): Folder {
  const root = newFolder();
  for (const edit of edits) {
    const names = Buffer.from(edit.path).toString('latin1').split('/');
    let folder = root;
    for (const name of names.slice(0, -1)) folder = folder.below.getOrInsertComputed(name, newFolder);
    folder.edits.set(names.at(-1) ?? '', edit);
  }
  return root;
}

/** Reads the folders' present entries, a level at a time. */
async function load(mirror: Mirror, level: [Folder, id: string][]): Promise<void> {
  const trees = await readBlobs(
    mirror,
    level.map(([, id]) => id),
  );
  const next: typeof level = [];
  for (const [folder, id] of level) {
    folder.entries = parse(trees.get(id) as Buffer);
    for (const [name, inner] of folder.below) {
      const entry = folder.entries.get(name);
      if (entry?.mode === FOLDER) next.push([inner, entry.id]);
    }
  }
  if (next.length > 0) await load(mirror, next);
}

/** A folder may take the place of a file that is deleted, and a file that of a folder which is emptied. */
function rewrite({ entries, edits, below }: Folder, add: (object: GitObject) => string): Buffer {
  for (const [name, { to }] of edits) if (!to) entries.delete(name);
  for (const [name, folder] of below) {
    const bytes = rewrite(folder, add);
    if (bytes.length > 0) entries.set(name, { mode: FOLDER, id: add({ type: 'tree', bytes }) });
    else if (entries.get(name)?.mode === FOLDER) entries.delete(name);
  }
  for (const [name, { to, bytes }] of edits) {
    if (to)
      entries.set(name, { mode: to.mode, id: bytes && to.mode !== '160000' ? add({ type: 'blob', bytes }) : to.id });
  }
  return serialize(entries);
}

function parse(bytes: Buffer): Entries {
  const entries: Entries = new Map();
  for (let at = 0; at < bytes.length;) {
    const [space, end] = [bytes.indexOf(' ', at), bytes.indexOf(0, at) + 1];
    // Some old tools wrote a folder's mode with a leading zero.
    const mode = bytes.toString('latin1', at, space).replace(/^0/, '');
    entries.set(bytes.toString('latin1', space + 1, end - 1), { mode, id: bytes.toString('hex', end, end + ID_BYTES) });
    at = end + ID_BYTES;
  }
  return entries;
}

function serialize(entries: Entries): Buffer {
  const rows = [...entries].map(([name, { mode, id }]) => ({
    key: mode === FOLDER ? `${name}/` : name,
    row: `${mode} ${name}\0${Buffer.from(id, 'hex').toString('latin1')}`,
  }));
  rows.sort((a, b) => (a.key < b.key ? -1 : 1));
  return Buffer.from(rows.map(({ row }) => row).join(''), 'latin1');
}
