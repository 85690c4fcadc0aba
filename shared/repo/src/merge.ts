import { OpavError } from '@opav/protocol';
import { complaint, fields } from './git.ts';
import { commitsSince, isAncestor, treeOf } from './history.ts';
import type { Mirror } from './mirror.ts';
import { readTree } from './tree.ts';
import { writeCommit } from './write.ts';

export interface Merged {
  head: string;
  /** All of the work on the new base. It differs from the head's tree only if there are conflicts. */
  tree: string;
  /** Files that now hold conflict markers, or that one side changed and the other deleted. */
  conflicts: string[];
}

export interface MergeRequest {
  /** The commit that the work was judged against until now. */
  base: string;
  /** Where the task's own commits begin. If it is not part of `base`, it was delivered before and must stay. */
  start: string;
  head: string;
  tip: string;
}

/** Puts the task's commits, with their messages, on the base's new tip. A conflict is never committed. */
export async function mergeOnto(mirror: Mirror, { base, start, head, tip }: MergeRequest): Promise<Merged> {
  if (!(await isAncestor(mirror, base, tip))) {
    throw new OpavError('The base branch was rewritten while the task ran; submit the task again');
  }
  const delivered = !(await isAncestor(mirror, start, tip));
  let last = delivered ? await joinHistories(mirror, start, tip) : { commit: tip, tree: await treeOf(mirror, tip) };
  for (const { id, message } of await commitsSince(mirror, [base, start], head)) {
    const { tree, conflicts } = await mergeTrees(mirror, id, tip);
    if (conflicts.length > 0 || tree === last.tree) continue;
    last = await writeCommit(mirror, { message, parents: [last.commit], tree, edits: [] });
  }
  return { head: last.commit, ...(await mergeTrees(mirror, head, tip)) };
}

/** A merge commit that takes the tip's side of each conflict, and leaves the mending to a later commit. */
async function joinHistories(mirror: Mirror, start: string, tip: string) {
  const { tree, conflicts } = await mergeTrees(mirror, start, tip);
  const { entries } = await readTree(mirror, tip);
  const edits = conflicts.map((path) => ({ path, to: entries.get(path) }));
  const message = `chore: merge the base branch at ${tip.slice(0, 12)}`;
  return writeCommit(mirror, { message, parents: [start, tip], tree, edits });
}

async function mergeTrees(mirror: Mirror, ours: string, theirs: string) {
  const merge = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
  const { exitCode, stdout, stderr } = await mirror.attempt(merge);
  const [tree, ...conflicts] = fields(stdout);
  if (exitCode > 1 || !tree) {
    throw new OpavError(`Cannot merge the moved base (${complaint(stderr)}); it needs git 2.38 or later`);
  }
  return { tree, conflicts };
}
