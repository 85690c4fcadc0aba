import { concerns, type ResolvedChecks } from '@opav/checks';
import type { LoadedChange } from '@opav/repo';
import { isDocsPath, isLockFile, listSome } from '@opav/rules';
import { describeCheck, type Trial } from './judge/evidence.ts';
import { isParsed } from './run/parse-files.ts';

interface Coverage {
  checks: ResolvedChecks;
  changes: readonly LoadedChange[];
  trials: readonly Trial[];
  /** Hosts that the gate refused. */
  blocked: readonly string[];
  /** What each checkout has said of the submodules and LFS content that it lacks. */
  missing: readonly string[];
}

/** What a verification has not looked at, and why. */
export function listUnchecked({ checks, changes, trials, blocked, missing }: Coverage): string[] {
  const paths = changes.map(({ path }) => path);
  const skipped = [...checks.test, ...checks.lint].filter((check) => !concerns(check, paths));
  const unreported = trials.filter(({ check, after: [run] }) => check.source !== 'model' && run && !run.cases?.length);
  const unparsed = changes
    .filter(({ path, after }) => after && !isParsed(path) && !isDocsPath(path) && !isLockFile(path))
    .map(({ path }) => path);
  const unlinted = checks.lint.length === 0;
  return [
    unlinted && 'No linter or compiler was given or found, so changed files were only parsed.',
    unlinted && unparsed.length > 0 && `There is no parser for ${listSome(unparsed)}.`,
    checks.test.length === 0 && 'No test command was given or found.',
    ...skipped.map((check) => `${describeCheck(check)} did not run: nothing in its paths changed.`),
    ...unreported.map(
      ({ check }) => `${describeCheck(check)} gave no report of single tests, so only its exit status counts.`,
    ),
    blocked.length > 0 && `The checks were refused the hosts ${listSome(blocked)}.`,
    ...new Set(missing),
  ].filter((line) => line !== false);
}
