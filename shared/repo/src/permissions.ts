import type { Checkpoint } from '@opav/protocol';
import type { Difference } from './changes.ts';
import { type Entry, isRegular, type Tree } from './tree.ts';

/** Each side reads like `644`, `600 owned by 5:5` or `a link`. */
export interface PermissionChange {
  path: string;
  before: string;
  after: string;
}

const SHOWN = { '100644': '644', '100755': '755', '120000': 'a link', '160000': 'a submodule' };

/** The files of `base` whose mode or owner the work has changed: in its last commit, or for real in its sandbox. */
export function permissionChanges(
  base: Tree,
  changes: readonly Difference[],
  { modes }: Checkpoint,
): PermissionChange[] {
  const found = new Map<string, PermissionChange>();
  const note = (path: string, from: Entry, after: string) => found.set(path, { path, before: SHOWN[from.mode], after });
  for (const { path, from, to } of changes) if (from && to && from.mode !== to.mode) note(path, from, SHOWN[to.mode]);
  for (const { path, mode, owner } of modes) {
    const from = base.entries.get(path);
    if (isRegular(from)) note(path, from, mode.toString(8).padStart(3, '0') + (owner ? ` owned by ${owner}` : ''));
  }
  return [...found.values()];
}
