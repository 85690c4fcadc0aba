import {
  type CheckRun,
  checkOutcome,
  count,
  dollars,
  duration,
  evidenceOf,
  type Status,
  safeLine,
  type TaskState,
  type Verification,
} from '@opav/protocol';
import { diffstat } from './diff.ts';
import { escalationLines } from './escalation.ts';
import { dim, mark, paint, type Style } from './terminal.ts';

const ITEMS_SHOWN = 10;
const LABEL_WIDTH = 13;

export const STATUS_STYLES: Record<Status['status'], Style> = {
  queued: 'dim',
  running: 'cyan',
  paused: 'yellow',
  succeeded: 'green',
  failed: 'red',
  cancelled: 'dim',
  rejected: 'red',
};

function section(label: string, lines: (string | null | undefined)[]): string[] {
  return lines.filter(Boolean).map((line, index) => `  ${dim((index ? '' : label).padEnd(LABEL_WIDTH))}${line}`);
}

function items(lead: string, list: readonly string[] = []): string[] {
  const more = list.length - ITEMS_SHOWN;
  const shown = list.slice(0, ITEMS_SHOWN).map((item) => `${lead}${safeLine(item, 300)}`);
  return more > 0 ? [...shown, dim(`and ${more} more`)] : shown;
}

/** Each command, with what its first run on each tree showed. */
function commandLines(commands: CheckRun[]): string[] {
  const byCommand = [...Map.groupBy(commands, ({ command }) => command)];
  return byCommand.slice(0, ITEMS_SHOWN).flatMap(([command, runs]) => {
    const onTrees = Map.groupBy(runs, ({ side, overlaid }) => `${side} ${overlaid}`);
    const firsts = [...onTrees.values()].flatMap((each) => each.slice(0, 1));
    return [safeLine(command, 300), ...firsts.map((run) => dim(`    ${checkOutcome(run)}`))];
  });
}

function evidence(verification: Verification): string[] {
  const { commands = [], unchecked } = verification;
  const checks = evidenceOf(verification).flatMap(({ passed, summary, lists }) => [
    `${mark(passed)} ${safeLine(summary)}`,
    ...lists.flatMap((list) => items('    ', list)),
  ]);
  return [
    ...section('Evidence', checks),
    ...section('Commands', commandLines(commands)),
    ...section('Not checked', items('', unchecked)),
  ];
}

/** Where a task stands, and for one that has ended, what came of it. */
export function reportLines(status: Status, state: TaskState): string[] {
  const { id, branch, commit, escalation, verification } = status;
  const figures = [count(status.steps, 'step'), duration(status.runningSeconds), dollars(status.costUsd)];
  const unchanged = status.status === 'succeeded' ? 'none, as nothing changed' : undefined;
  const last = state.pending[0]?.action;
  const summary =
    status.status === 'succeeded' && last?.action === 'finish' && !state.submitted?.task.steps
      ? last.summary
      : undefined;
  const hasWork = status.status !== 'succeeded' && state.checkpoint;
  return [
    `${paint('bold', `Task ${id}`)} ${paint(STATUS_STYLES[status.status], status.status)} ${dim(`· ${figures.join(' · ')}`)}`,
    ...section('Task', [safeLine(status.title)]),
    ...section('Summary', [summary && safeLine(summary, 1000)]),
    ...section('Reason', [status.reason && safeLine(status.reason)]),
    ...section('Repository', [status.repo && safeLine(status.repo)]),
    ...section('Branch', [branch ? `${paint('bold', safeLine(branch))} ${dim(commit?.slice(0, 7) ?? '')}` : unchanged]),
    ...section('Pull request', [status.pullRequest && safeLine(status.pullRequest)]),
    ...section('Changes', branch && state.delivery ? diffstat(state.delivery.files) : []),
    ...(verification ? evidence(verification) : []),
    ...section('Notes', items('', state.delivery?.notes)),
    ...section('Work so far', [hasWork ? `opav diff ${id}` : undefined]),
    ...section('Decide', [escalation && `opav approve ${escalation.id} (or deny), then opav wait ${id}`]),
  ];
}

/** The report with the open question in full, for a reader who has not seen the progress. */
export function statusLines(status: Status, state: TaskState): string[] {
  return [...reportLines(status, state), ...(status.escalation ? ['', ...escalationLines(status.escalation)] : [])];
}
