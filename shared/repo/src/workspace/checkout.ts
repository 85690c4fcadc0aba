import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { shellQuote } from '@opav/protocol';
import { type Sandbox, SCRATCH_NAME } from '@opav/sandbox';
import type { Change } from '../changes.ts';
import { commitStream, type Edit, editsOf } from '../fast-import.ts';
import { pointersIn } from '../lfs/pointers.ts';
import type { Mirror } from '../mirror.ts';
import { packObjects } from '../packs.ts';
import { fetchSubmodule, type Submodule, submodulesOf } from '../submodules.ts';
import { orRemembered } from './failures.ts';
import { BY_PRODUCTS } from './ignore-rules.ts';
import { fillLargeFiles } from './large-files.ts';
import { STATE_FILE } from './paths.ts';
import { seedFor } from './seed.ts';
import { NO_CONVERSION, runScript } from './shell.ts';

export interface CheckoutRequest {
  /** A commit of the source. Its pack is built once and shared. */
  base: string;
  /** What to check out, if that is not the base itself. */
  head?: string | undefined;
  /** The name that `git status` shows there. */
  branch?: string | undefined;
  /** Where a submodule goes, from the root. */
  folder?: string;
}

const DEFAULT_BRANCH = 'work';

/**
 * Fills an empty sandbox with an ordinary git checkout that has recent history, no remote and no credential, with its
 * submodules and LFS content. Returns a line for each of those that could not be had.
 */
export async function checkOut(mirror: Mirror, sandbox: Sandbox, request: CheckoutRequest): Promise<string[]> {
  const { base, head = base, folder } = request;
  const [pointers, submodules] = await Promise.all([
    pointersIn(mirror, head),
    submodulesOf(mirror, base, head),
    createGitFolder(mirror, sandbox, request, '--hard'),
  ]);
  const missing = await fillLargeFiles(mirror, sandbox, pointers, folder);
  return [...missing, ...(await fillSubmodules(mirror, sandbox, submodules, folder))];
}

/** Each becomes a repository of its own, which git takes for a submodule that is up to date. */
export async function fillSubmodules(mirror: Mirror, sandbox: Sandbox, submodules: Submodule[], within = '.') {
  const missing: string[] = [];
  for (const submodule of submodules) {
    const { path, commit } = submodule;
    const folder = posix.join(within, path);
    const fetched = await orRemembered(mirror, `${path} ${commit}`, () => fetchSubmodule(mirror, submodule));
    if (typeof fetched === 'string') missing.push(`The submodule ${folder} is empty. ${fetched}.`);
    else missing.push(...(await checkOut(fetched, sandbox, { base: commit, folder })));
  }
  return missing;
}

/** Makes `.git` anew. With `--mixed` the files stay as they are. */
export async function createGitFolder(
  mirror: Mirror,
  sandbox: Sandbox,
  request: CheckoutRequest,
  reset: '--hard' | '--mixed',
) {
  const { base, head = base, folder = '.' } = request;
  const { file, shallow } = await seedFor(mirror, base);
  const excluded = [`/${STATE_FILE}`, `/${SCRATCH_NAME}/`, ...BY_PRODUCTS];
  const script = `export GIT_DIR=.git; folder=${shellQuote(`./${folder}`)}; [ -d "$folder" ] || mkdir -p "$folder"; cd "$folder"
    [ ! -e .git ] || { chmod -R u+rwx .git || true; rm -rf .git; }
    (unset GIT_DIR; git init -q --template=); mkdir .git/info .git/hooks
    echo '${NO_CONVERSION}' >.git/info/attributes
    printf '%s\\n' ${excluded.map(shellQuote).join(' ')} >.git/info/exclude
    ${shallow.length > 0 ? `printf '%s\\n' ${shallow.join(' ')} >.git/shallow` : ''}
    git index-pack --stdin >/dev/null
    ${head === base ? pointHead(request, reset) : ''}`;
  await runScript(sandbox, 'check the repository out', script, createReadStream(file, { highWaterMark: 2 ** 20 }));
  if (head !== base) await moveHead(mirror, sandbox, request, base, reset);
}

/** Sends the commits since `known`, and puts HEAD, the branch and the index on the request's head. */
export async function moveHead(
  mirror: Mirror,
  sandbox: Sandbox,
  request: CheckoutRequest,
  known: string,
  reset: '--hard' | '--mixed',
) {
  const script = `export GIT_DIR=.git
    rm -f .git/index.lock .git/HEAD.lock
    git cat-file -e ${known}
    git unpack-objects -q
    ${pointHead(request, reset)}`;
  await runScript(sandbox, 'move HEAD', script, await packObjects(mirror, [request.head ?? request.base], [known]));
}

function pointHead({ base, head = base, branch = DEFAULT_BRANCH }: CheckoutRequest, reset: string): string {
  return `git symbolic-ref HEAD ${shellQuote(`refs/heads/${branch}`)}; git --work-tree=. reset -q ${reset} ${head}`;
}

/**
 * Gives files in a sandbox the new side of each change, whatever is in their way. `.git` there is not involved.
 * A submodule gets an empty folder, if it has none.
 */
export async function applyChanges(sandbox: Sandbox, changes: readonly Change[]): Promise<void> {
  const edits = await editsOf(changes);
  if (edits.length === 0) return;
  // Git does the writing, by going from a tree of the files to be deleted to a tree of those to be written.
  const placeholder = { to: { mode: '100644', id: '' }, bytes: Buffer.alloc(0) } as const;
  const tree = (name: string, edits: Edit[]) =>
    commitStream(`refs/heads/${name}`, { author: 'opav <>', message: '', parents: [], edits });
  const input = Buffer.concat([
    tree(
      'old',
      edits.filter(({ to }) => !to).map(({ path }) => ({ path, ...placeholder })),
    ),
    tree(
      'new',
      edits.filter(({ to }) => to),
    ),
  ]);
  const script = `export GIT_DIR=/tmp/opav-$$-$RANDOM; trap 'rm -rf "$GIT_DIR"' EXIT
    git init -q --bare --template=; mkdir "$GIT_DIR/info"; echo '${NO_CONVERSION}' >"$GIT_DIR/info/attributes"
    git fast-import --quiet
    git --work-tree=. read-tree old
    git --work-tree=. read-tree --reset -u new`;
  await runScript(sandbox, 'write files', script, input);
}
