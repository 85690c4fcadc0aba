import { type Action, allowance, dollars, secondsLeft, type TaskState, usdLeft } from '@opav/protocol';
import { type FileChange, listSome } from '@opav/rules';
import { isWithin } from '@opav/sandbox';
import type { Stint } from '../stint.ts';
import type { Done } from '../tools/tool.ts';
import type { Intake } from './intake.ts';

/** The share of a limit below which the model hears what is left. */
const SHORT = 0.2;
const PATHS_SHOWN = 12;

/** One text for the model. The first part is the action's own output, whose white space is left as it is. */
export function compose([output = '', ...notes]: (string | undefined)[]): string {
  const told = notes.filter(Boolean).join('\n');
  if (!told) return output || '(no output)';
  return output === '' || output.endsWith('\n') ? output + told : `${output}\n${told}`;
}

/** What is different in the sandbox since the model last heard: files, commits and processes. */
export async function describeSandbox(stint: Stint, action: Action, done: Done, intake: Intake): Promise<string[]> {
  const { notices, processes } = await stint.workbench();
  const { file, command } = done;
  const changes = intake.changes.filter(({ path }) => action.action !== 'edit' || path !== file);
  const isIgnored = done.edit && file && intake.ignored.some((path) => isWithin(file, path.replace(/\/$/, '')));
  const unreachable = (command?.blockedHosts ?? []).filter(({ reason }) => reason === 'private_address');
  return [
    ...(changes.length > 0 ? [`Changed: ${listSome(changes.map(describeChange), PATHS_SHOWN)}.`] : []),
    ...(isIgnored ? [`Git ignores ${file}, so it is neither verified nor delivered.`] : []),
    ...(intake.commits.length > 0 ? [`Committed: ${listSome(intake.commits)}`] : []),
    ...unreachable.slice(0, 3).map(({ host }) => `${host} is a private address, which only the operator can allow.`),
    ...intake.notes,
    ...processes.describe(stint.redactor),
    ...notices.splice(0),
  ];
}

const describeChange = ({ path, before, after }: FileChange) =>
  before && after ? path : `${path} (${after ? 'new' : 'deleted'})`;

/** Time and money, once they run short. */
export function describeBudget(state: TaskState): string[] {
  const [seconds, usd] = [secondsLeft(state, Date.now()), usdLeft(state, Date.now())];
  const time = seconds < 120 ? `${Math.max(0, Math.floor(seconds))} seconds` : `${Math.floor(seconds / 60)} minutes`;
  return [
    ...(seconds < SHORT * allowance(state, 'taskSeconds') ? [`Time is short: ${time} are left.`] : []),
    ...(usd < SHORT * allowance(state, 'costUsd') ? [`Money is short: ${dollars(Math.max(0, usd))} is left.`] : []),
  ];
}

/** What humans have approved while this call waited. The planner passes on what they say about a limit. */
export function approvals({ settled }: TaskState, call: string): string[] {
  return settled
    .filter((answer) => answer.call === call && answer.decision === 'approve' && !answer.raised.limit)
    .map(({ raised: { escalation }, message }) => {
      if (escalation.trigger === 'question') return `A human answered: ${message ?? 'Yes.'}`;
      return `A human approved this: ${escalation.summary}${message ? ` Their message: ${message}` : ''}`;
    });
}
