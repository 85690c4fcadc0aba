import { type ActionOf, type Delivery, firstItems, type Status, statusOf, type TaskState } from '@opav/protocol';
import { clip, oneLine } from '@opav/rules';
import { plain, quote } from './markdown.ts';

const TEXT_LENGTH = 3000;
const MOST_ITEMS = 12;

export interface Story {
  state: TaskState;
  /** The task's text, redacted like all else here. */
  task: string;
  summary: string;
  plan: ActionOf<'plan'>['steps'];
  notes: Delivery['notes'];
}

/** Hidden in the description, it says which tasks have been written up there. */
export const markerOf = (task: string) => `<!-- opav:${task} -->`;

/** A task's part of a pull request's description. Only opav's own words are markup. */
export function describe({ state, task, summary, plan, notes = [] }: Story): string {
  const { verification, costUsd, runningSeconds, steps } = statusOf(state, Date.now());
  const { branch, grants = [] } = state.submitted?.task ?? {};
  const issue = state.prepared?.issue;
  const minutes = Math.ceil(runningSeconds / 60);
  const sections = {
    [branch ? 'Follow-up' : 'Task']: quote(clip(task, TEXT_LENGTH)) + (issue ? `\n\nCloses #${issue.number}` : ''),
    Summary: summary.trim() && quote(clip(summary, TEXT_LENGTH)),
    Plan: list(
      plan.map(({ action, purpose }) => purpose || action),
      '1.',
    ),
    Evidence: verification && list(evidence(verification)),
    Approvals:
      list([...(grants.length > 0 ? [`Granted with the task: ${grants.join(', ')}`] : []), ...decisions(state)]) ||
      'None was needed.',
    Notes: list(notes),
    Cost: `${costUsd.toFixed(2)} USD, ${steps} steps, ${minutes} min. Task ${plain(state.id)}, verified at ${state.verified?.commit}.`,
  };
  const parts = Object.entries(sections).flatMap(([title, text]) => (text ? [`### ${title}\n\n${text}`] : []));
  return [markerOf(state.id), ...parts].join('\n\n');
}

function evidence({
  syntactic,
  functional,
  structural,
  commands = [],
  unchecked = [],
}: NonNullable<Status['verification']>) {
  const { proved, proofs = [], waived, oldFailures = [], unstable = [] } = functional;
  const said = (passed: boolean) => (passed ? 'passed' : 'failed');
  const proof = waived ? `No proof was needed: ${waived}` : 'Not proved: no test was shown to fail before and pass now';
  const ran = commands.filter(({ side, overlaid }) => side === 'candidate' && !overlaid);
  return [
    proved ? `Proved: ${proofs.length || 'the'} test(s) failed on the base and pass now` : proof,
    ...proofs.slice(0, 3).map((name) => `From red to green: ${name}`),
    `Syntax and lint ${said(syntactic.passed)}; file modes and owners ${said(structural.passed)}`,
    ...unchecked.map((what) => `Not checked: ${what}`),
    ...(oldFailures.length > 0 ? [`Failing on the base too: ${oldFailures.join(', ')}`] : []),
    ...(unstable.length > 0 ? [`Unstable: ${unstable.join(', ')}`] : []),
    ...new Set(ran.map(({ check, command, passed }) => `${check} ${said(passed)}: ${command}`)),
  ];
}

function decisions({ settled }: TaskState): string[] {
  return settled.map(({ raised: { escalation }, decision, message }) => {
    const verb = decision === 'approve' ? 'Approved' : 'Denied';
    return `${verb} (${escalation.trigger}): ${escalation.summary}${message ? ` "${message}"` : ''}`;
  });
}

function list(items: string[], bullet = '-'): string {
  return firstItems(items, MOST_ITEMS)
    .map((item) => `${bullet} ${plain(oneLine(item, 300))}`)
    .join('\n');
}
