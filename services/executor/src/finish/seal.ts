import type { ActionOf } from '@opav/protocol';
import type { Change } from '@opav/repo';
import { listSome } from '@opav/rules';
import { commitChanges, messageFor } from '../calls/commits.ts';
import { takeInAll } from '../calls/intake.ts';
import type { Stint } from '../stint.ts';
import { afterFailedEdit } from '../tools/commit.ts';
import { type Done, refused, refusedBy } from '../tools/tool.ts';
import { fromRoot } from '../workbench/from-root.ts';

const STRAYS_SHOWN = 20;

/** Drops what the model discards and commits the rest, apart from stray files. Returns a result if it cannot. */
export async function seal(stint: Stint, action: ActionOf<'finish'>): Promise<Done | undefined> {
  const objection = afterFailedEdit(stint) ?? (await takeInAll(stint, action));
  if (objection) return objection;
  const { workspace } = await stint.workbench();
  const discarded = (action.discard ?? []).map(fromRoot).filter((path) => !path.startsWith('/'));
  if (discarded.length > 0) await workspace.restore({ head: workspace.head, tree: stint.origin, modes: [] }, discarded);

  const uncommitted = workspace.uncommitted();
  const strays = straysAmong(stint, uncommitted);
  const { straysListed } = stint.history;
  const unlisted = [...strays].filter((path) => !straysListed.has(path));
  if (unlisted.length > 0) {
    const told = `Not finished yet. These new files were made through the shell and never committed: ${listSome(unlisted, STRAYS_SHOWN)}. Use commit if they belong to the work, or name them in discard. If you just finish again, they are left out.`;
    return { ...refused('stray-files', told), strays: unlisted };
  }
  const changes = uncommitted.filter(({ path }) => !strays.has(path));
  if (changes.length === 0) return undefined;
  const { refusal } = await commitChanges(stint, action.message ?? messageFor(stint, action.summary, changes), changes);
  return refusal && refusedBy(refusal);
}

/** New files that were neither written with `edit` nor moved from elsewhere. A supplied plan means all that it makes. */
function straysAmong({ task, history }: Stint, changes: readonly Change[]): Set<string> {
  if (task.steps) return new Set();
  const deleted = new Set(changes.filter(({ status }) => status === 'deleted').map(({ id }) => id));
  const strays = changes.filter(
    ({ status, id, path }) => status === 'added' && !deleted.has(id) && !history.meant.has(path),
  );
  return new Set(strays.map(({ path }) => path));
}
