import { digest, type Trace } from '@opav/protocol';
import type { ResultFacts } from '../facts.ts';
import type { Command } from '../shell/command.ts';
import { onlyLooks, ownInvocations } from '../shell/kinds.ts';
import { oneLine } from '../text.ts';
import { steady } from './identity.ts';
import { isOldFailure } from './old-failure.ts';

/** How runners sum up a failure, which tells of one even when `| tail` or `|| true` has hidden the exit status. */
const FAILURE_SUMMARY =
  /\b[1-9]\d* (?:failed|failing)\b|^[#ℹ] fail [1-9]|^(?:FAIL|FAILED|npm error|Traceback \()|^Node\.js v\d/m;

/** Whether the action failed, or a program within the command did and something after it hid that. */
export function hasFailed({ outcome, output }: ResultFacts, command: Command | undefined): boolean {
  if (outcome !== 'ok' || !command) return outcome === 'failed';
  const runs = ownInvocations(command);
  return runs.length > 1 && !runs.every(onlyLooks) && FAILURE_SUMMARY.test(output.text);
}

/** The error that a command or the verifier showed, if it is one that the model has to get rid of. */
export async function errorShown(
  facts: ResultFacts,
  command: Command | undefined,
  action: string,
): Promise<Trace['error']> {
  if (!(command || facts.action.action === 'finish') || !hasFailed(facts, command)) return undefined;
  // A search that finds nothing, or a comparison that fails, is an answer.
  const { errors, text } = facts.output;
  if (text.trim() === '' && command && (command.invocations.every(onlyLooks) || endsInSearch(command)))
    return undefined;
  if (await isOldFailure(facts)) return undefined;
  const lines = errors.length > 0 ? errors : text.trim().split('\n').slice(-10);
  const line = lines.find((candidate) => /Error|Exception/.test(candidate)) ?? (errors[0] || lines.at(-1));
  return { id: digest(steady(lines.join('\n')) || action), line: oneLine(line || 'It fails and prints nothing.', 300) };
}

const endsInSearch = ({ invocations }: Command) => /grep$|^rg$/.test(invocations.at(-1)?.program ?? '');
