import { type ActionOf, OpavError } from '@opav/protocol';
import {
  branchesUnder,
  branchTip,
  commitsSince,
  deliver,
  type Forge,
  isAncestor,
  propose,
  withForge,
} from '@opav/repo';
import { oneLine } from '@opav/rules';
import type { Stint } from '../stint.ts';
import { describe, markerOf } from './description.ts';
import { muted } from './markdown.ts';
import { requireRemote, targetOf, tryForge } from './remote.ts';

const TITLE_LENGTH = 120;

const isLocal = async (stint: Stint) => (await stint.mirror()).source.kind === 'local';

/** Names that a local repository would accept for the new branch, though its origin would not. */
export async function takenOnOrigin(stint: Stint): Promise<string[]> {
  if (stint.task.deliver !== 'pull_request' || !(await isLocal(stint))) return [];
  const listing = requireRemote(stint).then((remote) => branchesUnder(remote, stint.executor.settings.branchPrefix));
  // What is wrong with the origin is told once the work is safe in the local repository.
  return listing.catch(() => []);
}

/**
 * Opens the pull request for a delivered branch, or adds to the one that it has. A follow-up that asked for none
 * still updates an open one. It can be done again after a crash. Returns the URL.
 */
export async function proposeWork(stint: Stint, { summary }: ActionOf<'finish'>, branch: string, commit: string) {
  const { task, log, history, redactor } = stint;
  const isWanted = task.deliver === 'pull_request';
  if (!isWanted && (!task.branch || (await isLocal(stint)))) return undefined;
  const remote = await requireRemote(stint);
  const base = isWanted ? await targetOf(stint, stint.prepared) : undefined;
  if (await isLocal(stint)) await publish(stint, branch, commit);

  const supplied = (task.steps ?? []).map(({ action, purpose = '' }) => ({ action, purpose }));
  const story = { task: stint.description, summary, plan: history.plan?.steps ?? supplied };
  const body = describe({ ...redactor.redactAll(story), state: log.state, notes: log.state.delivery?.notes });
  const [only, second] = await commitsSince(remote, [stint.prepared.baseCommit], commit);
  const subject = /\S.*/.exec(only && !second ? only.message : story.task)?.[0] ?? branch;
  const proposal = { branch, base, title: muted(oneLine(subject, TITLE_LENGTH)), marker: markerOf(log.id) };
  const work = (forge: Forge) => propose(forge, { ...proposal, body: redactor.redact(body).text });
  const proposed = await (isWanted ? withForge(remote, work) : tryForge(remote, work));
  return proposed instanceof OpavError ? undefined : proposed?.url;
}

async function publish(stint: Stint, branch: string, commit: string): Promise<void> {
  const remote = await requireRemote(stint);
  const tip = await branchTip(remote, branch);
  const expected = tip && stint.task.branch && (await isAncestor(remote, tip, commit)) ? tip : '';
  if ((await deliver(remote, { branch, commit, expected })) === 'delivered') return;
  throw new OpavError(
    `${branch} on ${remote.source.name} has someone else's commits; merge them into the local branch`,
  );
}
