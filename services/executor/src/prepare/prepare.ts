import { OpavError, type Preparation } from '@opav/protocol';
import { branchTip, type Mirror, mergeBase, pin } from '@opav/repo';
import { brief, readReview } from '../forge/briefing.ts';
import { requireRemote } from '../forge/remote.ts';
import type { Stint } from '../stint.ts';
import { orient } from './orientation.ts';

/** Pins the base and gathers the orientation, from git objects alone, so that the model need not wait for a sandbox. */
export async function prepare(stint: Stint): Promise<void> {
  const { log, task, redactor } = stint;
  if (log.state.prepared) return;
  const mirror = await stint.mirror();
  const [named, { target, section }] = await Promise.all([pin(mirror, task.base), readReview(stint)]);
  const goesElsewhere = !task.base && target && target !== named.branch;
  const pinned = goesElsewhere ? await pin(await requireRemote(stint), `refs/heads/${target}`) : named;
  const { commit, branch: baseBranch, defaultBranch } = pinned;
  const commits = task.branch
    ? await followUp(mirror, task.branch, commit, stint.executor.settings.branchPrefix)
    : { baseCommit: commit, startCommit: commit };
  const { issue, sections } = await brief(stint, { ...commits, baseBranch, defaultBranch });
  if (section) sections.push(section);
  const orientation = task.steps ? '' : redactor.redact([await orient(stint, commits), ...sections].join('\n\n')).text;
  const baseAssumed = task.branch && !task.base && !target ? true : undefined;
  await log.append({ type: 'task.prepared', ...commits, baseBranch, baseAssumed, defaultBranch, issue, orientation });
}

/** A follow-up is judged together with the work that it continues, as the branch will be merged. */
async function followUp(
  mirror: Mirror,
  branch: string,
  base: string,
  prefix: string,
): Promise<Pick<Preparation, 'baseCommit' | 'startCommit'>> {
  if (!branch.startsWith(prefix)) {
    throw new OpavError(
      `opav continues only its own branches, under ${prefix}; to start from ${branch}, give it as base`,
    );
  }
  const startCommit = await branchTip(mirror, branch);
  if (!startCommit)
    throw new OpavError(`There is no branch ${branch} to continue; leave out branch to start a new one`);
  const baseCommit = await mergeBase(mirror, base, startCommit);
  if (!baseCommit)
    throw new OpavError(`${branch} shares no history with the base; give the base that it was made from`);
  return { baseCommit, startCommit };
}
