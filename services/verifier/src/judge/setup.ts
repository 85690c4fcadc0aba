import { causeOf, describeCheck, type SetupFailure, type TreeName } from './evidence.ts';
import type { Findings } from './verdict.ts';

/** A set-up that only the candidate fails is the candidate's fault. Any other stands in the way of a verdict. */
export function judgeSetup(failures: Partial<Record<TreeName, SetupFailure>>): Pick<Findings, 'setup' | 'obstacles'> {
  const own = !failures.base && !failures.after?.run.cutShort ? failures.after : undefined;
  if (own) {
    const line = `the set-up command ${describeCheck(own.check)} fails on the candidate: ${causeOf(own.run)}`;
    return { setup: [{ line, detail: own.run.output }], obstacles: [] };
  }
  const onBase = failures.base ?? failures.before;
  const failure = onBase ?? failures.after ?? failures.held;
  if (!failure) return { setup: [], obstacles: [] };
  const how = failure.run.cutShort ?? `fails on the ${onBase ? 'base' : 'candidate'}: ${causeOf(failure.run)}`;
  return { setup: [], obstacles: [`Set-up ${how} (${describeCheck(failure.check)})`] };
}
