import { OpavError } from '@opav/protocol';
import { branchesUnder, branchTip, isAncestor } from '@opav/repo';
import { listSome } from '@opav/rules';
import { asValue, targetOf } from '../forge/remote.ts';
import type { Stint } from '../stint.ts';
import { type Done, failed } from '../tools/tool.ts';

/** A base that moves faster than its checks run would keep a task from ever ending. */
const MOST_MOVES = 3;

/** Fetches the base branch again, and puts the work on its tip if that has moved. Returns whether it had. */
export async function followBase(stint: Stint, call: string): Promise<boolean> {
  const { baseBranch, baseCommit } = stint.prepared;
  if (!baseBranch || stint.history.moves.filter((move) => move.call === call).length >= MOST_MOVES) return false;
  const base = await branchTip(await stint.mirror(), baseBranch);
  if (!base || base === baseCommit || (await mayHaveOtherBase(stint)) || (await isOwnersDraft(stint, base)))
    return false;

  const { workspace, notices } = await stint.workbench();
  stint.unrecorded = true;
  const conflicts = await workspace.moveOnto(base);
  const checkpoint = (await stint.save()) ?? workspace.checkpoint;
  const uncommitted = workspace.uncommitted().map(({ path }) => path);
  await stint.record({ type: 'base.moved', call, base, checkpoint, conflicts, uncommitted });
  notices.push(`${baseBranch} has new commits, and your work now sits on top of them.`);
  return true;
}

/** Git does not record what a branch was made from, and merging the wrong one would deliver all of its commits. */
async function mayHaveOtherBase(stint: Stint): Promise<boolean> {
  const { baseAssumed, baseBranch } = stint.prepared;
  const branches = baseAssumed ? await branchesUnder(await stint.mirror(), '') : [];
  const { branchPrefix } = stint.executor.settings;
  return branches.some((name) => name !== baseBranch && !name.startsWith(branchPrefix));
}

/**
 * Whether a local base has been amended or rebased, or has commits that a pull request may not publish. A remote's
 * rewritten base is another matter: a push would bring back what may have been removed on purpose.
 */
async function isOwnersDraft(stint: Stint, tip: string): Promise<boolean> {
  const { prepared, task } = stint;
  const mirror = await stint.mirror();
  if (mirror.source.kind !== 'local') return false;
  if (!(await isAncestor(mirror, prepared.baseCommit, tip))) return true;
  if (task.deliver !== 'pull_request') return false;
  return (await targetOf(stint, { ...prepared, baseCommit: tip }).catch(asValue)) instanceof OpavError;
}

/** The result of a `finish` whose work has met a conflict with the moved base. */
export function conflictsOf({ history, prepared }: Stint, call: string): Done | undefined {
  const move = history.moves.at(-1);
  if (move?.call !== call || move.conflicts.length === 0) return undefined;
  return failed(
    `Not delivered: ${prepared.baseBranch} has moved, and conflicts with the work in ${listSome(move.conflicts, 20)}. Where both sides changed a file, it now holds conflict markers, your side first. Mend that, then finish again.`,
  );
}
