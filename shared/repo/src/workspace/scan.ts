import { type Changes, child, type Sandbox, type Surveyed, split } from '@opav/sandbox';
import { blobId } from '../blobs.ts';
import type { Difference } from '../changes.ts';
import { MAX_CHECKPOINT_FILES } from '../limits.ts';
import { type Entry, isRegular, sameEntry } from '../tree.ts';
import type { FileIndex } from './file-index.ts';
import { defaultRules, entering, type IgnoreRules, isIgnored, withIgnoreFile } from './ignore-rules.ts';
import { isCapturable } from './paths.ts';

/** What a work tree is compared with. */
export interface Known {
  /** The work tree as last accepted. */
  files: FileIndex;
  /** The last commit. Its files count even where they are ignored. */
  committed: FileIndex;
  /** What set-up left: a file by its blob or `'deleted'`, a whole folder by `'folder'`. It is no change while it stays so. */
  leftovers: Map<string, string>;
  /** The mode of each file whose executable bit set-up flipped. It is no part of a later change to the file. */
  flipped: Map<string, Entry['mode']>;
}

export interface Found extends Difference {
  size: number;
  /** The outermost new folder that holds the file, or else its own path. */
  group: string;
  linkTarget?: string;
}

export interface RealMode {
  mode: number;
  owner?: string;
}

export interface Scan {
  /** Whether the whole work tree was looked at. */
  whole: boolean;
  found: Found[];
  /** For each file seen: its real mode, or undefined if that is what a checkout gives. */
  modes: Map<string, RealMode | undefined>;
  /** Paths that were passed over. A folder's ends in a slash. */
  ignored: string[];
  unreadable: string[];
  /** Submodules that the hints point into. */
  submodules: string[];
  /** New folders with so many files that the scan gave up on them. */
  crowded: Set<string>;
}

/** The hinted names in a folder, or `'all'`. */
type Scope = Map<string, Scope> | 'all';

interface Visit {
  path: string;
  scope: Scope;
  /** `'ignored'` inside an ignored folder. */
  rules: IgnoreRules | 'ignored';
  newFolder: string | undefined;
}

const SURVEY_BATCH = 2000;
const MAX_IGNORE_FILE_BYTES = 2 ** 20;

/**
 * Compares the hinted paths with what is known. It goes down from the root a level at a time, so it follows no link
 * and enters no ignored folder. It runs nothing in the sandbox, and owes nothing to any `.git` there.
 */
export async function scan(sandbox: Sandbox, known: Known, hints: Changes): Promise<Scan> {
  const walk = new Walk(sandbox, known);
  const scope = scopeOf(hints);
  let level: Visit[] =
    scope === 'all' || scope.size > 0 ? [{ path: '', scope, rules: defaultRules(), newFolder: undefined }] : [];
  while (level.length > 0) {
    const next: Visit[][] = [];
    for (let at = 0; at < level.length; at += SURVEY_BATCH)
      next.push(await walk.visit(level.slice(at, at + SURVEY_BATCH)));
    level = next.flat();
  }
  return { ...walk.result, whole: scope === 'all' };
}

function scopeOf(hints: Changes): Scope {
  // Other rules can hide or reveal any file.
  if (hints === 'unknown' || hints.includes('') || hints.includes('.gitignore')) return 'all';
  const root: Scope = new Map();
  for (const hint of hints.filter(isCapturable)) {
    const [folder, name] = split(hint);
    mark(root, (name === '.gitignore' ? folder : hint).split('/'));
  }
  return root;
}

function mark(scope: Scope, [name = '', ...rest]: string[]): void {
  if (scope === 'all') return;
  const inner = rest.length === 0 ? 'all' : (scope.get(name) ?? new Map());
  scope.set(name, inner);
  mark(inner, rest);
}

class Walk {
  readonly result: Omit<Scan, 'whole'> = {
    found: [],
    modes: new Map(),
    ignored: [],
    unreadable: [],
    submodules: [],
    crowded: new Set(),
  };
  readonly #sandbox: Sandbox;
  readonly #known: Known;
  readonly #counts = new Map<string, number>();
  #rootOwner = '';

  constructor(sandbox: Sandbox, known: Known) {
    this.#sandbox = sandbox;
    this.#known = known;
  }

  /** Looks at some paths, and returns what lies one level below them. */
  async visit(visits: Visit[]): Promise<Visit[]> {
    const seen = await this.#sandbox.survey(visits.map(({ path }) => path));
    const below = visits.flatMap((visit, at) => this.#look(visit, seen[at] ?? { kind: 'unreadable' }) ?? []);
    return (await Promise.all(below)).flat();
  }

  #look(visit: Visit, seen: Surveyed): Promise<Visit[]> | undefined {
    const { path, scope } = visit;
    const { files, leftovers } = this.#known;
    if (seen.kind === 'missing') return void this.#gone(path);
    if (seen.kind === 'directory' && files.get(path)?.mode === '160000') {
      return void (scope !== 'all' && this.result.submodules.push(path));
    }
    const shown = seen.kind === 'directory' ? `${path}/` : path;
    const ignored = path !== '' && (visit.rules === 'ignored' || isIgnored(visit.rules, shown));
    if ((ignored || leftovers.get(path) === 'folder') && !this.#isCommitted(path, seen)) {
      this.result.ignored.push(shown);
      return void this.#gone(path);
    }
    if (seen.kind === 'directory') return this.#folder(visit, seen, ignored);
    if (seen.kind === 'unreadable') return void this.result.unreadable.push(path);
    if (files.hasFolder(path)) this.#gone(path);
    return void this.#file(visit, seen);
  }

  #isCommitted(path: string, { kind }: Surveyed): boolean {
    const { committed } = this.#known;
    if (kind === 'unreadable') return committed.has(path);
    return kind === 'directory' ? committed.hasFolder(path) : committed.get(path) !== undefined;
  }

  #gone(path: string): void {
    for (const [file, from] of this.#known.files.under(path)) {
      if (!isCapturable(file) || this.#known.leftovers.get(file) === 'deleted') continue;
      this.result.found.push({ path: file, from, to: undefined, size: 0, group: file });
      this.result.modes.set(file, undefined);
    }
  }

  #file({ path, newFolder = path }: Visit, seen: Extract<Surveyed, { kind: 'file' | 'symlink' }>): void {
    const from = this.#known.files.get(path);
    const real = entryOf(seen, from);
    const to =
      real && isRegular(from) && this.#known.flipped.get(path) === real.mode ? { ...real, mode: from.mode } : real;
    const isLeftover = to !== undefined && this.#known.leftovers.get(path) === to.id;
    if (!isLeftover) this.result.modes.set(path, seen.kind === 'file' ? this.#realMode(seen) : undefined);
    if (seen.kind === 'file' && seen.blob === null && !(seen.mode & 0o400)) this.result.unreadable.push(path);
    if (isLeftover || !to || sameEntry(from, to)) return;
    const detail = seen.kind === 'file' ? { size: seen.size } : { size: 0, linkTarget: seen.target };
    this.result.found.push({ path, from, to, group: newFolder, ...detail });
  }

  #realMode({ mode, uid, gid }: Extract<Surveyed, { kind: 'file' }>): RealMode | undefined {
    const owner = `${uid}:${gid}`;
    if (owner !== this.#rootOwner) return { mode, owner };
    return mode === 0o644 || mode === 0o755 ? undefined : { mode };
  }

  async #folder(visit: Visit, seen: Extract<Surveyed, { kind: 'directory' }>, ignored: boolean): Promise<Visit[]> {
    const { path } = visit;
    const { files } = this.#known;
    if (path === '') this.#rootOwner = `${seen.uid}:${seen.gid}`;
    if (files.get(path)) this.#gone(path);
    const newFolder = visit.newFolder ?? (path === '' || this.#known.committed.hasFolder(path) ? undefined : path);
    const scope = files.hasFolder(path) || path === '' ? visit.scope : 'all';
    const names = scope === 'all' ? new Set([...seen.names, ...files.names(path)]) : new Set(scope.keys());
    if (newFolder && this.#isCrowded(newFolder, names.size)) return [];
    const rules = ignored || visit.rules === 'ignored' ? 'ignored' : await this.#rulesIn(path, seen.names, visit.rules);
    return [...names]
      .map(
        (name): Visit => ({
          path: child(path, name),
          scope: scope === 'all' ? scope : (scope.get(name) ?? 'all'),
          rules,
          newFolder,
        }),
      )
      .filter((below) => isCapturable(below.path));
  }

  #isCrowded(folder: string, more: number): boolean {
    const count = (this.#counts.get(folder) ?? 0) + more;
    this.#counts.set(folder, count);
    if (count > MAX_CHECKPOINT_FILES) this.result.crowded.add(folder);
    return count > MAX_CHECKPOINT_FILES;
  }

  async #rulesIn(folder: string, names: string[], outer: IgnoreRules): Promise<IgnoreRules> {
    const rules = folder ? entering(outer, folder) : outer;
    const file = child(folder, '.gitignore');
    const [seen] = names.includes('.gitignore') ? await this.#sandbox.survey([file]) : [];
    if (seen?.kind !== 'file' || !seen.blob) return rules;
    return withIgnoreFile(rules, folder, seen.blob, async () => {
      const read = await this.#sandbox.readFile(file, MAX_IGNORE_FILE_BYTES);
      return read.kind === 'file' ? read.bytes : undefined;
    });
  }
}

/** An unreadable file keeps the contents that it had. One too large to hash gets an id that matches no blob. */
function entryOf(seen: Extract<Surveyed, { kind: 'file' | 'symlink' }>, from: Entry | undefined): Entry | undefined {
  if (seen.kind === 'symlink') return { mode: '120000', id: blobId(Buffer.from(seen.target)) };
  const id = seen.blob ?? (seen.mode & 0o400 ? `unhashed ${seen.size}` : from?.id);
  return id === undefined ? undefined : { mode: seen.mode & 0o100 ? '100755' : '100644', id };
}
