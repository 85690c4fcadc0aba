import { type Checkpoint, OpavError } from '@opav/protocol';
import { isWithin, type Sandbox } from '@opav/sandbox';
import { type Change, readChanges, withContents } from '../changes.ts';
import { editTree, reachableAmong } from '../edit-tree.ts';
import { editsOf } from '../fast-import.ts';
import { treeOf } from '../history.ts';
import { pointersIn } from '../lfs/pointers.ts';
import { mergeOnto } from '../merge.ts';
import type { Mirror } from '../mirror.ts';
import { type GitObject, packOf } from '../objects.ts';
import { markUnpacked, packObjects } from '../packs.ts';
import { type Submodule, submodulesOf } from '../submodules.ts';
import { type Entry, readTree, sameEntry } from '../tree.ts';
import { writeCommit } from '../write.ts';
import { applyChanges, checkOut, createGitFolder, fillSubmodules, moveHead } from './checkout.ts';
import { FileIndex } from './file-index.ts';
import { fillLargeFiles, hideFromGit } from './large-files.ts';
import { readShellHistory, type ShellHistory } from './shell-commits.ts';
import { type Capture, WorkTree } from './work-tree.ts';

export interface WorkspaceOptions {
  mirror: Mirror;
  /** Empty. The workspace takes its change hints, so nobody else may. */
  sandbox: Sandbox;
  /** The commit that the work is judged against. */
  base: string;
  /** Where the task's own commits begin. */
  start: string;
  /** Where to go on from. Its objects must be in the mirror: see `restoreObjects`. */
  checkpoint?: Checkpoint | undefined;
  branch?: string | undefined;
  /** Runs once the files are there. What it leaves, such as a new lock file, is no part of the work. */
  setUp?: (() => Promise<unknown>) | undefined;
  /** Hears of submodules and LFS content that could not be had. */
  onMissing?: ((lines: string[]) => void) | undefined;
}

/** A task's files and commits, in the mirror and in a sandbox, kept in step. Call one method at a time. */
export class Workspace {
  readonly #options: WorkspaceOptions;
  readonly #mirror: Mirror;
  readonly #files: WorkTree;
  #base: string;
  #head: string;
  #tree: string;
  /** Paths that may differ between the head and the tree. */
  #dirty: Set<string>;
  /** The newest of opav's commits that the sandbox has been sent. */
  #sent: string;
  #saved: Checkpoint;
  /** What has been accepted since the last save. */
  readonly #unsaved = new Map<string, GitObject>();

  private constructor(options: WorkspaceOptions, at: Checkpoint, files: WorkTree, dirty: Change[]) {
    this.#options = options;
    this.#mirror = options.mirror;
    this.#files = files;
    this.#base = options.base;
    this.#head = this.#sent = at.head;
    this.#tree = at.tree;
    this.#dirty = new Set(dirty.map(({ path }) => path));
    this.#saved = { ...at, packs: [] };
  }

  static async open(options: WorkspaceOptions): Promise<Workspace> {
    const { mirror, sandbox, base, start, checkpoint, branch, setUp } = options;
    const head = checkpoint?.head ?? start;
    const [{ entries }, tree, missing] = await Promise.all([
      readTree(mirror, head),
      checkpoint?.tree ?? treeOf(mirror, head),
      checkOut(mirror, sandbox, { base, head, branch }),
    ]);
    options.onMissing?.(missing);
    const at: Checkpoint = checkpoint ?? { version: 1, head, tree, packs: [], modes: [] };
    const dirty = checkpoint ? await readChanges(mirror, head, tree) : [];
    const files = new WorkTree(mirror, sandbox, new FileIndex(entries), new FileIndex(entries));
    files.files.apply(dirty);
    files.setModes(at.modes);
    await applyChanges(sandbox, dirty);
    await files.applyModes(files.modes.keys());
    await setUp?.();
    // LFS content differs from its pointer, and is no change either.
    await (setUp || (await pointersIn(mirror, head)).length > 0 ? files.settle() : files.watch([]));
    return new Workspace(options, at, files, dirty);
  }

  get head(): string {
    return this.#head;
  }

  /** The work tree as last accepted. */
  get tree(): string {
    return this.#tree;
  }

  /** What `save` last stored, or what the workspace was opened on. */
  get checkpoint(): Checkpoint {
    return this.#saved;
  }

  isCommitted(path: string): boolean {
    return this.#files.committed.get(path) !== undefined;
  }

  /** The accepted work against the last commit. */
  uncommitted(): Change[] {
    const differences = this.#files.committed.differences(this.#files.files, this.#dirty);
    this.#dirty = new Set(differences.map(({ path }) => path));
    return withContents(this.#mirror, differences);
  }

  /** The files that set-up wrote, and that are no part of the work. */
  async leftovers(): Promise<string[]> {
    const { files, leftovers } = this.#files;
    const written = [...leftovers].filter(([path, id]) => !['deleted', 'folder', files.get(path)?.id].includes(id));
    if (written.length === 0) return [];
    const large = new Set((await pointersIn(this.#mirror, this.#base)).map(({ path }) => path));
    return written.map(([path]) => path).filter((path) => !large.has(path));
  }

  /** The files whose executable bit is set-up's, and differs from that of the work. */
  flippedBySetUp(): string[] {
    const { files, flipped } = this.#files;
    return [...flipped].filter(([path, mode]) => (files.get(path)?.mode ?? mode) !== mode).map(([path]) => path);
  }

  /**
   * What changed in the sandbox since the last accepted capture. With no hints it costs nothing. `thorough` looks at
   * every file, which also finds writes that gave no hint. What is not accepted shows up again in the next capture.
   */
  capture({ thorough = false } = {}): Promise<Capture> {
    return this.#files.capture(thorough);
  }

  /** Lets a capture out of quarantine, into the mirror. */
  async accept({ changes, modes }: Pick<Capture, 'changes' | 'modes'>): Promise<void> {
    const { tree, objects } = await editTree(this.#mirror, this.#tree, await editsOf(changes));
    this.#tree = tree;
    for (const [id, object] of objects) this.#unsaved.set(id, object);
    for (const { path } of changes) this.#dirty.add(path);
    this.#files.record(changes, modes);
  }

  /** Stores all that is new since the last call, through `put`. Undefined if nothing is. */
  async save(put: (pack: Uint8Array) => Promise<string>): Promise<Checkpoint | undefined> {
    const [head, tree, saved] = [this.#head, this.#tree, this.#saved];
    const modes = this.#files.listModes();
    const moved = head !== saved.head || tree !== saved.tree;
    if (!moved && JSON.stringify(modes) === JSON.stringify(saved.modes)) return undefined;
    const pack = () =>
      head === saved.head
        ? packOf(reachableAmong(this.#unsaved, tree))
        : packObjects(this.#mirror, [head, tree], [saved.head, saved.tree, this.#base]);
    const packs = moved ? [await put(await pack())] : [];
    this.#unsaved.clear();
    for (const name of packs) await markUnpacked(this.#mirror, name);
    this.#saved = { version: 1, head, tree, packs, modes };
    return this.#saved;
  }

  /** Commits accepted changes, all by default, and moves the sandbox's HEAD there. Returns the commit. */
  async commit(message: string, changes: readonly Change[] = this.uncommitted()): Promise<string> {
    const { commit } = await writeCommit(this.#mirror, { message, parents: [this.#head], edits: changes });
    this.#files.committed.apply(changes);
    this.#head = commit;
    await this.resetGit();
    return commit;
  }

  /** After a capture: commits that the model made with git of its own. Answer with `adopt` or `resetGit`. */
  async shellHistory(): Promise<ShellHistory | undefined> {
    if (!this.#files.gitTouched) return undefined;
    const { sandbox, start } = this.#options;
    const history = await readShellHistory(this.#mirror, sandbox, [this.#base, start], start, this.#head);
    this.#files.gitTouched = history !== undefined;
    return history;
  }

  /** Rebuilds the model's commits as opav's own. Empty ones are dropped. */
  async adopt({ onto, commits }: Extract<ShellHistory, { kind: 'commits' }>): Promise<void> {
    let head = onto;
    for (const { message, changes } of commits.filter(({ changes }) => changes.length > 0)) {
      head = (await writeCommit(this.#mirror, { message, parents: [head], edits: await editsOf(changes) })).commit;
    }
    const moved = await readChanges(this.#mirror, this.#head, head);
    await this.uncommit(head);
    // A commit can hold what a capture passes over: an ignored file, a leftover of set-up, a submodule's new commit.
    const { files, leftovers, flipped } = this.#files;
    const isFromSetUp = (path: string, { id, mode }: Entry) =>
      leftovers.get(path) === id || (flipped.get(path) === mode && files.get(path)?.id === id);
    const unseen = moved.filter(
      ({ path, from, to }) =>
        to && (sameEntry(files.get(path), from) || isFromSetUp(path, to)) && !files.hasFolder(path),
    );
    await this.accept({ changes: unseen, modes: new Map() });
    for (const { path } of unseen) leftovers.delete(path);
    this.#files.lookAgainAt(unseen.map(({ path }) => path));
    // An ignored file counted only while it was committed, as before `git rm --cached`.
    const untracked = moved.filter(({ path, to }) => !to && files.get(path)).map(({ path }) => path);
    const dropped = withContents(this.#mirror, await this.#files.droppedAmong(untracked));
    await this.accept({ changes: dropped, modes: new Map(dropped.map(({ path }) => [path, undefined])) });
  }

  /** Moves the head to another commit and keeps the files, like `git reset`. Committing after it squashes. */
  async uncommit(commit: string): Promise<void> {
    const moved = await readChanges(this.#mirror, this.#head, commit);
    this.#files.committed.apply(moved);
    for (const { path } of moved) this.#dirty.add(path);
    this.#head = commit;
    await this.resetGit();
  }

  /** Puts the sandbox's HEAD and index on opav's head, and keeps its files. A damaged `.git` is made anew. */
  async resetGit(): Promise<void> {
    const { sandbox, branch } = this.#options;
    const request = { base: this.#base, head: this.#head, branch };
    await moveHead(this.#mirror, sandbox, request, this.#sent, '--mixed').catch((error) => {
      if (!(error instanceof OpavError)) throw error;
      return this.#remakeGit(this.#head);
    });
    this.#sent = this.#head;
  }

  /** Returns to a checkpoint: files, modes and HEAD. With `paths`, only those go back. Ignored files stay. */
  async restore(to: Pick<Checkpoint, 'head' | 'tree' | 'modes'>, paths?: readonly string[]): Promise<void> {
    const inScope = ({ path }: { path: string }) => !paths || paths.some((folder) => isWithin(path, folder));
    if (!paths) await this.uncommit(to.head);
    const changes = (await readChanges(this.#mirror, this.#tree, to.tree)).filter(inScope);
    await this.accept({ changes, modes: new Map() });
    const kept = this.#files.listModes().filter((mode) => !inScope(mode));
    this.#files.setModes([...kept, ...to.modes.filter(inScope)]);
    await this.#refillSubmodules(await this.#files.enforce(paths), to.tree);
    await this.#refillLargeFiles();
  }

  /** Returns to the last commit, new files and modes included. With `paths`, only those go back. */
  rollback(paths?: readonly string[]): Promise<void> {
    return this.restore({ head: this.#head, tree: this.#head, modes: [] }, paths);
  }

  /**
   * Puts the committed work on the base's new tip, which becomes the base. Returns the files in conflict, whose
   * markers are left uncommitted for the model to mend.
   */
  async moveOnto(tip: string): Promise<string[]> {
    const { sandbox, start } = this.#options;
    const before = await submodulesOf(this.#mirror, this.#base, this.#head);
    const { head, tree, conflicts } = await mergeOnto(this.#mirror, { base: this.#base, start, head: this.#head, tip });
    this.#base = tip;
    this.#sent = head;
    await this.#remakeGit(head);
    await this.restore({ head, tree, modes: this.#saved.modes });
    const isNew = ({ path, commit }: Submodule) => !before.some((old) => old.path === path && old.commit === commit);
    await fillSubmodules(this.#mirror, sandbox, (await submodulesOf(this.#mirror, tip, head)).filter(isNew));
    return conflicts;
  }

  async #remakeGit(head: string): Promise<void> {
    const { sandbox, branch } = this.#options;
    await createGitFolder(this.#mirror, sandbox, { base: this.#base, head, branch }, '--mixed');
    await hideFromGit(sandbox, await pointersIn(this.#mirror, head));
  }

  /** Bringing a submodule back has made its folder only. */
  async #refillSubmodules(mended: Set<string>, tree: string): Promise<void> {
    if (!mended.values().some((path) => this.#files.files.get(path)?.mode === '160000')) return;
    const emptied = (await submodulesOf(this.#mirror, this.#base, tree)).filter(({ path }) => mended.has(path));
    await fillSubmodules(this.#mirror, this.#options.sandbox, emptied);
  }

  /** Bringing an LFS file back has written its pointer. */
  async #refillLargeFiles(): Promise<void> {
    const { sandbox } = this.#options;
    const pointers = await pointersIn(this.#mirror, this.#head);
    if (pointers.length === 0) return;
    const seen = await sandbox.survey(pointers.map(({ path }) => path));
    const bare = pointers.filter(({ id }, at) => seen[at]?.kind === 'file' && seen[at].blob === id);
    await fillLargeFiles(this.#mirror, sandbox, bare);
    await this.#files.settle(bare.map(({ path }) => path));
  }
}
