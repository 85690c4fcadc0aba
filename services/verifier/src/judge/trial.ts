import type { TestCase } from '@opav/checks';
import { stillRuns } from './census.ts';
import { describeCheck, type Fault, hasFailed, type TreeName, type Trial } from './evidence.ts';
import { Side } from './side.ts';

export interface TrialFacts {
  /** Whether the candidate changed the tests in this file, or may have. */
  touched(file: string | undefined): boolean;
  /** The base's test files that the candidate changed or deleted. */
  rewritten: readonly string[];
  settingsChanged: boolean;
}

export interface TrialVerdict {
  proofs: string[];
  faults: Fault[];
  /** Failing on both sides. */
  oldFailures: Fault[];
  unstable: string[];
  /** The base's tests that no longer run, and those that the candidate fails as the base has them. */
  dropped: string[];
  altered: string[];
  /** Runs that were cut short. */
  obstacles: string[];
  /** The command fails on both sides and names no test, so a new failure would not show. */
  blind: boolean;
  /** It is blind, and fails in other words than on the base. */
  failsOtherwise: boolean;
  /** The cases behind the proofs, the faults, `dropped` and `altered`. */
  decisive: TestCase[];
  /** A fault shows without the change too, so the base's own pass may have been luck. */
  doubtsBase: boolean;
}

type Sides = Record<TreeName, Side>;

/** Compares one command's results across the trees. */
export function judgeTrial(trial: Trial, facts: TrialFacts): TrialVerdict {
  const { base, before, after, held } = trial;
  const sides = { base: new Side(base), before: new Side(before), after: new Side(after), held: new Side(held) };
  const cut = [...base, ...before, ...after, ...held].find((run) => run.cutShort)?.cutShort;
  const verdict: TrialVerdict = {
    ...{ proofs: [], faults: [], oldFailures: [], unstable: [], dropped: [], altered: [], blind: false },
    ...{ decisive: [], doubtsBase: false, failsOtherwise: false },
    obstacles: cut ? [`${describeCheck(trial.check)} ${cut}`] : [],
  };
  if (!sides.after.first) return verdict;
  for (const test of sides.after.cases) judgeCase(test, trial, sides, facts, verdict);
  if (!sides.after.crashed || sides.after.cases.length > 0) judgeBaseTests(sides, verdict);
  judgeExit(trial, sides, facts, verdict);
  return verdict;
}

function judgeCase(test: TestCase, trial: Trial, sides: Sides, facts: TrialFacts, verdict: TrialVerdict): void {
  const [base, before, after] = [sides.base.of(test), sides.before.of(test), sides.after.of(test)];
  if (before === 'unstable' || after === 'unstable' || base === 'unstable') verdict.unstable.push(test.id);
  else if (after === 'passed' && (before === 'failed' || unloadedBefore(test, trial, sides, facts))) {
    verdict.proofs.push(before === 'failed' ? test.id : `${test.id} (does not load on the base)`);
    verdict.decisive.push(test);
  } else if (after === 'failed') {
    const regressed = base === 'passed' || before === 'passed';
    const uncovered = !test.broken && sides.base.hides(test) && !facts.touched(test.file);
    if (!regressed && (base === 'failed' || uncovered || !sides.base.first)) {
      verdict.oldFailures.push({ line: test.id, detail: test.message });
      return;
    }
    const fresh = test.broken ? 'fails before its tests can run' : 'is new and fails';
    const why = regressed ? 'passed on the base and now fails' : fresh;
    verdict.faults.push({ line: `${test.id} ${why}`, detail: test.message });
    verdict.decisive.push(test);
    verdict.doubtsBase ||= base === 'passed' && before === 'failed';
  }
}

/** A new test often cannot even load on the base, because it imports what the change adds. */
function unloadedBefore(test: TestCase, trial: Trial, { base, before }: Sides, facts: TrialFacts): boolean {
  // In `grep -q fixed a.js && mocha`, it is not a test that fails.
  if (trial.check.source === 'model' && !before.first?.cases) return false;
  if (!before.hides(test) || base.of(test) === 'passed') return false;
  return facts.touched(test.file) || base.hides(test);
}

function judgeBaseTests({ base, before, after, held }: Sides, verdict: TrialVerdict): void {
  const moved = stillRuns(base.cases, after.cases);
  for (const test of base.cases.filter(({ broken, status }) => !broken && status !== 'skipped')) {
    const [now, asItWas] = [after.of(test), held.of(test)];
    if ([base, before, after, held].some((side) => side.of(test) === 'unstable') || after.hides(test)) continue;
    const contradicted = asItWas === 'failed' || (test.status === 'passed' && held.hides(test));
    // A name with a time or a random number in it is in no other run either.
    const fleeting = before.first && before.of(test) === 'absent' && asItWas === 'absent' && !held.hides(test);
    const gone = now === 'skipped' || (now === 'absent' && !fleeting);
    const dropped = gone && !moved(test, now === 'skipped');
    if (!dropped && (!contradicted || now === 'failed')) continue;
    verdict[dropped ? 'dropped' : 'altered'].push(test.id);
    verdict.decisive.push(test);
  }
}

/** As c8, nyc, Vitest, node:test, Jest, tap, pytest-cov and coverage.py put it. */
const LOW_COVERAGE =
  /coverage.{0,80} does not meet .{0,80}threshold|coverage threshold for .{0,80} not met|ERROR: incomplete \w+ coverage|Required test coverage of \S+ not reached|Coverage failure: total of/i;

/** The old tests cannot cover new code. Any other cause may be an old script that the candidate has rewritten. */
function lacksOnlyCoverage({ base, held }: Sides, { rewritten, settingsChanged }: TrialFacts): boolean {
  // The threshold also stops any later step, which may be all that reads a file with no case in it.
  const reported = new Set(base.cases.map(({ file }) => file));
  if (settingsChanged || !rewritten.every((path) => reported.has(path))) return false;
  const passed = base.cases.filter(({ status }) => status === 'passed');
  const stillPass = passed.length > 0 && passed.every((test) => held.of(test) === 'passed');
  return stillPass && LOW_COVERAGE.test(held.first?.output ?? '');
}

/** What was printed, without times, addresses and places in a file. */
const wordsOf = ({ first }: Side) => first?.output.replace(/\d*[.:]\d+|\d+ ?m?s\b|0x\w+|line \d+/g, '');

/** What the exit status adds to the cases, or says in their place. */
function judgeExit({ check, role }: Trial, sides: Sides, facts: TrialFacts, verdict: TrialVerdict): void {
  const { base, before, after, held } = sides;
  const name = describeCheck(check);
  const fault = (why: string) => ({ line: `${name} ${why}`.trim(), detail: after.first?.output });
  const named = after.cases.length > 0;
  const unexplained = after.crashed || verdict.faults.length + verdict.unstable.length === 0;
  if (check.source === 'model') return;
  if (
    after.exit === 'unstable' ||
    (base.exit === 'unstable' && after.exit === 'failed') ||
    (before.exit === 'unstable' && !named)
  ) {
    if (verdict.unstable.length === 0) verdict.unstable.push(name);
  } else if (role === 'proof' && after.first && hasFailed(after.first)) {
    verdict.faults.push(fault("is the task's proof, and fails"));
  } else if (after.exit === 'passed') {
    const ran = after.first?.cases === undefined || after.cases.some(({ status }) => status === 'passed');
    // With a changed script the command is no longer the base's own.
    if (before.crashed && ran && !facts.settingsChanged && verdict.proofs.length === 0) verdict.proofs.push(name);
    const contradicts = held.crashed && !lacksOnlyCoverage(sides, facts);
    if (contradicts && verdict.altered.length + verdict.dropped.length === 0) verdict.altered.push(name);
  } else if (base.exit === 'passed' ? unexplained : after.crashed && base.cases.length > 0 && !named) {
    verdict.faults.push(fault(base.exit === 'passed' ? 'passed on the base and now fails' : 'no longer runs any test'));
    verdict.doubtsBase ||= base.exit === 'passed' && before.exit === 'failed';
  } else if (after.threw && !base.threw && base.cases.length > 0) {
    verdict.faults.push(fault('now ends in an uncaught error'));
  } else if (after.crashed) {
    verdict.oldFailures.push(fault(''));
    verdict.blind = !named;
    verdict.failsOtherwise = !named && wordsOf(base) !== wordsOf(after);
  }
}
