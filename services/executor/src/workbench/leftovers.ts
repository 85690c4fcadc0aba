import type { Workspace } from '@opav/repo';
import { listSome } from '@opav/rules';

/** Running set-up's own command gives the same bytes, which is no change, so the model must hear of another way. */
export async function describeLeftovers(workspace: Workspace): Promise<string[]> {
  const bits = workspace.flippedBySetUp().map((path) => `the executable bit of ${path}`);
  const paths = [...(await workspace.leftovers()), ...bits];
  if (paths.length === 0) return [];
  return [
    `What set-up wrote is left out of the work: ${listSome(paths)}. Only if the task needs it, use \`git add -f\` and \`git commit\`.`,
  ];
}
