import type { Check, Finding, TestCase } from '@opav/checks';
import { listSome, NotableLines, oneLine } from '@opav/rules';

/** What one run of a command showed. */
export interface Run {
  /** A runner whose report names a failure is made to exit 0, so that what is chained after it runs too. */
  exitCode: number;
  durationMs?: number;
  /** Why it was cut short, such as "was killed at the 300 s limit". */
  cutShort?: string | undefined;
  /** Redacted and bounded. */
  output: string;
  /** Hosts that the gate refused it. */
  refused?: string[];
  /** Undefined when no runner's report could be read. */
  cases?: TestCase[] | undefined;
  /** An uncaught error ended a runner, which no case tells of. */
  threw?: boolean;
  findings?: Finding[] | undefined;
}

/** One test command, with its runs on each tree. A tree that was not needed has none. */
export interface Trial {
  check: Check;
  role: 'test' | 'proof';
  /** The base as it is. */
  base: Run[];
  /** The base, with the candidate's tests and check settings laid over it. */
  before: Run[];
  /** The candidate as it is. */
  after: Run[];
  /** The candidate, with the base's tests and check settings laid over it. */
  held: Run[];
}

export type TreeName = 'base' | 'before' | 'after' | 'held';

export interface SetupFailure {
  check: Check;
  run: Run;
}

export interface LintTrial {
  check: Check;
  base: Run;
  after: Run;
  /** The candidate, under the base's settings. */
  held?: Run | undefined;
}

/** Something that the candidate must mend: one line, and what helps to mend it. */
export interface Fault {
  line: string;
  detail?: string | undefined;
}

export const hasFailed = ({ exitCode, cases = [] }: Run) =>
  exitCode !== 0 || cases.some(({ status }) => status === 'failed');

/** Why a command failed, on one line: the hosts that it could not reach, and its errors or else its last words. */
export function causeOf({ output, refused = [] }: Run): string {
  const hosts =
    refused.length > 0 ? `it was refused ${listSome(refused, 3)}, which the task's \`domains\` can allow; ` : '';
  // Cargo gives the reason for an error on an indented line below it.
  const joined = output.replace(/^(error: .*)\n +/gm, '$1: ');
  const errors = NotableLines.errors().scan(joined).lines.slice(0, 3);
  return oneLine(hosts + (errors.join(' ') || output.trim().slice(-300)), 600);
}

export const describeCheck = ({ run, dir }: Check) => `\`${run}\`${dir ? ` in ${dir}` : ''}`;
