import { listSome } from '@opav/rules';
import { commitChanges } from '../calls/commits.ts';
import { takeInAll } from '../calls/intake.ts';
import type { Stint } from '../stint.ts';
import { describeLeftovers } from '../workbench/leftovers.ts';
import { type Done, failed, refused, refusedBy, succeeded, type Tool } from './tool.ts';

export const commit: Tool<'commit'> = {
  reach: 'workspace',
  inSandbox: true,
  async run(stint, action) {
    const objection = afterFailedEdit(stint) ?? (await takeInAll(stint, action));
    if (objection) return objection;
    const { workspace } = await stint.workbench();
    const changes = workspace.uncommitted();
    const { refusal, commits } = await commitChanges(stint, action.message, changes);
    if (refusal) return refusedBy(refusal);
    const notes = await describeLeftovers(workspace);
    if (commits.length === 0)
      return { ...(stint.task.steps ? succeeded : failed)('There is nothing to commit.'), notes };
    return { ...succeeded(`Committed ${listSome(changes.map(({ path }) => path))}.`), commits, notes };
  },
};

/** The model wrote this call before it knew that an edit would not apply, so it would seal half of the work. */
export function afterFailedEdit({ history }: Stint): Done | undefined {
  if (history.failedEdits.size === 0) return undefined;
  const files = listSome([...history.failedEdits]);
  return refused(
    'failed-edit',
    `Not run, because the edit of ${files} in this reply was not applied. See to that first.`,
  );
}
