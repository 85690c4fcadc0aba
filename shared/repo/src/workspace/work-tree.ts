import type { Checkpoint } from '@opav/protocol';
import { shellQuote } from '@opav/protocol';
import { type Changes, isWithin, type Sandbox } from '@opav/sandbox';
import { type Change, type Difference, withContents } from '../changes.ts';
import type { Mirror } from '../mirror.ts';
import { type Entry, isRegular, sameEntry } from '../tree.ts';
import { applyChanges } from './checkout.ts';
import { collect } from './collect.ts';
import type { FileIndex } from './file-index.ts';
import { literalPattern } from './ignore-rules.ts';
import { type Known, type RealMode, type Scan, scan } from './scan.ts';
import { runScript } from './shell.ts';

/** What has changed since the last accepted capture. It lives in memory only, until it is accepted. */
export interface Capture {
  changes: Change[];
  /** The real mode of each file that was looked at; undefined if it is what a checkout gives. */
  modes: ReadonlyMap<string, RealMode | undefined>;
  /** Changed paths that git ignores, so that they will never be delivered. A folder's ends in a slash. */
  ignored: string[];
  /** For the model: what changed but is past a limit or unreadable, and what to do. */
  problems: string[];
}

const PROBLEMS_SHOWN = 5;
/** Each round can restore or remove a `.gitignore`, and so reveal more files. */
const RESTORE_ROUNDS = 6;
const CHMOD_BATCH = 500;

/** The files in a sandbox, and what is known of them. */
export class WorkTree implements Known {
  files: FileIndex;
  committed: FileIndex;
  readonly leftovers = new Map<string, string>();
  readonly flipped = new Map<string, Entry['mode']>();
  readonly modes = new Map<string, RealMode>();
  /** Whether something in `.git` has changed since this was last cleared. */
  gitTouched = false;
  readonly #mirror: Mirror;
  readonly #sandbox: Sandbox;
  /** Paths to look at again: a capture of them was not accepted. */
  #pending = new Set<string>();
  readonly #modesOfSetUp = new Map<string, string>();
  #shallow: string | undefined;

  constructor(mirror: Mirror, sandbox: Sandbox, files: FileIndex, committed: FileIndex) {
    this.#mirror = mirror;
    this.#sandbox = sandbox;
    this.files = files;
    this.committed = committed;
  }

  /** Takes what set-up has left for no part of the work, and starts to watch for changes. Or only `paths`. */
  async settle(paths: Changes = 'unknown'): Promise<void> {
    const { found, crowded, modes } = await this.#scan(paths);
    for (const folder of crowded) this.leftovers.set(folder, 'folder');
    for (const { path, to, group } of found) if (!crowded.has(group)) this.leftovers.set(path, to?.id ?? 'deleted');
    for (const { path, from, to } of found) {
      if (isRegular(from) && isRegular(to) && from.mode !== to.mode) this.flipped.set(path, to.mode);
    }
    for (const [path, mode] of modes) if (mode && !this.modes.has(path)) this.#modesOfSetUp.set(path, describe(mode));
    const added = new Set([...crowded, ...found.filter(({ from }) => !from).map(({ path }) => path)]);
    if (added.size === 0) return;
    const patterns = Buffer.from([...added].map((path) => `${literalPattern(path)}\n`).join(''));
    await runScript(this.#sandbox, 'note what set-up left', 'cat >>.git/info/exclude', patterns);
  }

  lookAgainAt(paths: Iterable<string>): void {
    for (const path of paths) this.#pending.add(path);
  }

  /** The deletions of those of `paths` that are no part of the work any more. */
  async droppedAmong(paths: string[]): Promise<Difference[]> {
    const asked = new Set(paths);
    return (await this.#scan(paths)).found.filter(({ path, to }) => !to && asked.has(path));
  }

  async capture(thorough: boolean): Promise<Capture> {
    const hints = this.#takeHints();
    const wanted = thorough || hints === 'unknown' ? 'unknown' : [...hints, ...this.#pending];
    const scanned = await this.#scan(wanted);
    const { differences, blobs, leftOut } = await collect(this.#sandbox, scanned);
    this.#pending = new Set(differences.map(({ path }) => path));
    const problems = [...leftOut]
      .slice(0, PROBLEMS_SHOWN)
      .map(([path, why]) => `${path} is left out of the work: ${why}.`);
    if (leftOut.size > PROBLEMS_SHOWN) problems.push(`So are ${leftOut.size - PROBLEMS_SHOWN} more paths.`);
    const wasHinted = (path: string) =>
      hints !== 'unknown' && hints.some((hint) => isWithin(hint, path.replace(/\/$/, '')));
    const changes = withContents(this.#mirror, differences, blobs);
    return { changes, modes: scanned.modes, ignored: scanned.ignored.slice(0, 100).filter(wasHinted), problems };
  }

  /** Notes that the stored tree now has these changes. */
  record(changes: readonly Difference[], modes: Capture['modes']): void {
    this.files.apply(changes);
    for (const { path } of changes) {
      this.#pending.delete(path);
      this.leftovers.delete(path);
    }
    for (const [path, mode] of modes) {
      if (mode && this.files.get(path) && this.#modesOfSetUp.get(path) !== describe(mode)) this.modes.set(path, mode);
      else this.modes.delete(path);
    }
  }

  /** Makes the sandbox's files, or only those at or below `only`, what `files` and `modes` say. Returns the paths it mended. */
  async enforce(only?: readonly string[]): Promise<Set<string>> {
    const mended = new Set<string>();
    const inScope = (path: string) => !only || only.some((folder) => isWithin(path, folder));
    for (let round = 0; round < RESTORE_ROUNDS; round++) {
      const scanned = await this.#scan(only ? [...only] : 'unknown');
      const wrong = this.#mending(scanned).filter(({ path }) => inScope(path));
      // New files go last: the .gitignore that protects some of them may be among the files to bring back.
      const restorations = wrong.filter(({ to }) => to);
      if (restorations.length === 0 && scanned.crowded.size > 0)
        await this.#remove([...scanned.crowded].filter(inScope));
      if (wrong.length === 0) break;
      const now = restorations.length > 0 && round < RESTORE_ROUNDS / 2 ? restorations : wrong;
      await applyChanges(
        this.#sandbox,
        withContents(
          this.#mirror,
          now.map((change) => ({ ...change, from: undefined })),
        ),
      );
      await this.applyModes(now.map(({ path }) => path));
      for (const { path } of now) mended.add(path);
    }
    return mended;
  }

  async applyModes(paths: Iterable<string>): Promise<void> {
    const commands = [...paths].flatMap((path) => {
      const mode = this.modes.get(path)?.mode;
      return mode === undefined ? [] : [`chmod ${mode.toString(8)} -- ${shellQuote(path)}`];
    });
    for (let at = 0; at < commands.length; at += CHMOD_BATCH) {
      await runScript(this.#sandbox, 'restore file modes', commands.slice(at, at + CHMOD_BATCH).join('\n'));
    }
  }

  listModes(): Checkpoint['modes'] {
    return [...this.modes].map(([path, mode]) => ({ path, ...mode }));
  }

  setModes(modes: Checkpoint['modes']): void {
    this.modes.clear();
    for (const { path, ...mode } of modes) this.modes.set(path, mode);
  }

  /** The files to write or delete. Writing one anew also resets its mode and owner. */
  #mending({ found, modes }: Scan): Difference[] {
    const wrong = new Map(found.map(({ path, from, to }) => [path, { path, from: to, to: from }]));
    for (const [path, mode] of modes) {
      const entry = this.files.get(path);
      const isRight = this.modes.get(path)?.mode === mode?.mode || this.#modesOfSetUp.get(path) === describe(mode);
      if (entry && !isRight && !wrong.has(path)) wrong.set(path, { path, from: undefined, to: entry });
    }
    return [...wrong.values()].filter(({ from, to }) => !sameEntry(from, to));
  }

  #remove(folders: string[]): Promise<void> {
    return runScript(this.#sandbox, 'remove new folders', `rm -rf -- ${folders.map(shellQuote).join(' ')}`);
  }

  #takeHints(): Changes {
    const hints = this.#sandbox.takeChanges();
    // Reading commands, such as `git status`, rewrite the index.
    this.gitTouched ||= hints === 'unknown' || hints.some((hint) => /^\.git($|\/(HEAD$|refs|packed-refs$))/.test(hint));
    return hints;
  }

  async #scan(hints: Changes): Promise<Scan> {
    const scanned = await scan(this.#sandbox, this, hints);
    if (scanned.whole)
      await this.watch(scanned.ignored.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1)));
    return scanned;
  }

  async watch(shallow: string[]): Promise<void> {
    if (this.#shallow === String(shallow)) return;
    this.#shallow = String(shallow);
    await this.#sandbox.trackChanges(shallow);
  }
}

function describe(mode: RealMode | undefined): string {
  return `${mode?.mode} ${mode?.owner}`;
}
