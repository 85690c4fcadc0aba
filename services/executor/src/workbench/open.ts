import { commandOf } from '@opav/checks';
import { Workspace } from '@opav/repo';
import { checksAt } from '../prepare/checks.ts';
import type { Stint } from '../stint.ts';
import { restoreWork } from '../stored-work.ts';
import { describeLeftovers } from './leftovers.ts';
import { writeProgress } from './progress.ts';
import { reuseDependencies } from './reuse.ts';
import { runSetUp } from './set-up.ts';
import { Workbench } from './workbench.ts';

const REBUILT =
  'The sandbox was rebuilt. Your files and the commits of your branch are as they were, and set-up has run again. Git stashes, other branches, running processes, ignored files, and all else that you installed or put outside the project are gone.';

/** Builds a workbench from the log: a new sandbox, the last checkpoint, and the set-up commands. */
export async function openWorkbench(stint: Stint): Promise<Workbench> {
  const { executor, log, task, signal } = stint;
  const sandbox = await executor.sandboxes.open(log.state, 'work', signal);
  const abandon = () => executor.defer(sandbox.destroy().catch(() => {}));
  signal.addEventListener('abort', abandon);
  try {
    await log.until((state) => state.prepared, signal);
    const { baseCommit: base, startCommit: start } = stint.prepared;
    // A workbench may outlive the stint, and its mirror must do so too.
    const mirror = (await stint.mirror()).tiedTo(sandbox.lost);
    await restoreWork(mirror, log.state, executor.bus);
    const checks = await checksAt(mirror, base, task);
    const commands = checks.setup.map(commandOf);
    const notices = stint.history.hasRunCommands ? [REBUILT] : [];
    const setUp = async () => {
      if (await reuseDependencies(stint, { mirror, sandbox, checks })) return;
      notices.push(...(await runSetUp(stint, sandbox, commands)));
    };
    const workspace = await Workspace.open({
      ...{ mirror, sandbox, base, start, checkpoint: log.state.checkpoint, branch: task.branch },
      setUp: commands.length > 0 ? setUp : undefined,
      onMissing: (lines) => notices.push(...lines),
    });
    // On the work so far, set-up may write what it did not write on the base.
    if (log.state.checkpoint) notices.push(...(await describeLeftovers(workspace)));
    const workbench = new Workbench(sandbox, workspace, notices);
    writeProgress(stint, sandbox);
    return workbench;
  } catch (error) {
    await sandbox.destroy();
    throw error;
  } finally {
    signal.removeEventListener('abort', abandon);
  }
}
