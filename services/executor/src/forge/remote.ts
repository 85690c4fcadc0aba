import { OpavError } from '@opav/protocol';
import { branchTip, defaultBranchOf, type Forge, isAncestor, type Mirror, originOf, withForge } from '@opav/repo';
import type { Stint } from '../stint.ts';

const SHORT_PATIENCE_MS = 10_000;

/** The repository as a forge would have it: the task's own, or the `origin` of a local one. */
export async function remoteOf(stint: Stint): Promise<Mirror | undefined> {
  const mirror = await stint.mirror();
  return mirror.source.kind === 'local' ? originOf(mirror) : mirror;
}

export async function requireRemote(stint: Stint): Promise<Mirror> {
  const remote = await remoteOf(stint);
  if (remote) return remote;
  throw new OpavError('A pull request needs a repository on a forge, or a local one whose origin is; add that remote');
}

/** The branch that a pull request would go into. */
export async function targetOf(stint: Stint, { baseCommit, baseBranch, defaultBranch }: Base): Promise<string> {
  const target = baseBranch ?? defaultBranch;
  if (!target) throw new OpavError('A pull request needs a branch to go into; give one as base');
  if ((await stint.mirror()).source.kind !== 'local') return target;
  const remote = await requireRemote(stint);
  const tip = await branchTip(remote, target);
  if (tip && (await isAncestor(remote, baseCommit, tip))) return target;
  // Nobody has judged those commits, and pushing the work would publish them.
  throw new OpavError(`The base has commits that ${target} on ${remote.source.name} lacks; push them first`);
}

/** Whether a pull request would go into the forge's default branch. If an origin does not tell, it may. */
export async function targetsDefault(stint: Stint): Promise<boolean> {
  const { baseBranch, defaultBranch } = stint.prepared;
  const target = baseBranch ?? defaultBranch;
  if ((await stint.mirror()).source.kind !== 'local') return target === defaultBranch;
  // A local repository's HEAD is only what happens to be checked out.
  const onOrigin = await requireRemote(stint).then(defaultBranchOf).catch(asValue);
  return typeof onOrigin !== 'string' || onOrigin === target;
}

export interface Base {
  baseCommit: string;
  baseBranch?: string | undefined;
  defaultBranch?: string | undefined;
}

/** For what a task can do without, on a host that may be no forge at all. A failure comes back as a value. */
export function tryForge<T>(remote: Mirror, work: (forge: Forge) => Promise<T>): Promise<T | OpavError> {
  return withForge(remote, work, SHORT_PATIENCE_MS).catch(asValue);
}

export function asValue(error: unknown): OpavError {
  if (error instanceof OpavError) return error;
  throw error;
}
