import { type Check, concerns } from '@opav/checks';
import { submission, type VerificationRequest } from '@opav/protocol';
import { type LoadedChange, readTree } from '@opav/repo';
import { type Base, nameOf } from './base.ts';
import type { Anatomy } from './diff/anatomy.ts';
import type { Job } from './job.ts';
import { judgeSetup } from './judge/setup.ts';
import type { Findings } from './judge/verdict.ts';
import { Benches } from './run/benches.ts';
import { runLint } from './run/lint.ts';
import { firstTests, tryOfferedProof } from './run/offered-proof.ts';
import { parseFiles } from './run/parse-files.ts';
import { type JudgedTrial, runTrial, type TrialPlan } from './run/trial.ts';
import { subjectsFor } from './subjects.ts';
import { listUnchecked } from './unchecked.ts';

export type Gathered = Pick<
  Findings,
  'testable' | 'proofHints' | 'setup' | 'syntax' | 'lint' | 'trials' | 'obstacles' | 'unchecked' | 'commands'
>;

export interface Work {
  request: VerificationRequest;
  base: Base;
  changes: LoadedChange[];
  anatomy: Anatomy;
  waived: boolean;
}

/** Runs the checks that the change calls for. */
export async function gather(job: Job, work: Work): Promise<Gathered> {
  const { request, base, changes, anatomy } = work;
  const { checks } = base.subject;
  const paths = changes.map(({ path }) => path);
  const chosen = (all: Check[]) => all.filter((check) => concerns(check, paths));
  const wanted = { test: chosen(checks.test), lint: chosen(checks.lint), proof: chosen(checks.proof) };
  const [old, subjects, plan, offered] = await Promise.all([
    base.results(wanted),
    subjectsFor(job, base.subject, request.checkpoint.head, changes, anatomy),
    planFor(job, work),
    request.proof ?? (checks.test.length === 0 ? firstTests(job, request) : undefined),
  ]);

  return job.inSlot('verdict', async () => {
    await using benches = new Benches(job, subjects);
    const trials: JudgedTrial[] = [];
    for (const check of wanted.test) {
      const known = old.runs.get(nameOf('test', check));
      trials.push(await runTrial({ check, role: 'test', base: known ? [known] : [] }, benches, plan));
    }
    for (const check of wanted.proof) trials.push(await runTrial({ check, role: 'proof', base: [] }, benches, plan));

    const settled =
      (work.waived && !bringsFirstTests(job, work)) ||
      trials.some(({ proofs, faults }) => proofs.length + faults.length > 0);
    const tried = offered && !settled ? await tryOfferedProof(offered, benches, plan) : { trials: [], hints: [] };
    trials.push(...tried.trials);

    const after = await benches.on('after');
    const syntax = after ? await parseFiles(changes, after) : [];
    const lint = await runLint({ checks: wanted.lint, old, changes, settingsChanged: plan.settingsChanged }, benches);
    const blocked = [...new Set(benches.opened.flatMap((bench) => [...bench.blocked]))];
    const missing = benches.opened.flatMap((bench) => bench.missing);
    return {
      testable: wanted.test.length + wanted.proof.length > 0 || Boolean(offered),
      ...{ proofHints: tried.hints, syntax, lint, trials },
      ...judgeSetup({ ...benches.failures, base: old.setup }),
      unchecked: listUnchecked({ checks, changes, trials: trials.map(({ trial }) => trial), blocked, missing }),
      commands: benches.opened.flatMap((bench) => bench.commands),
    };
  });
}

/** With no suite, nothing else would run them. What a chore or docs bring may only be named like a test. */
function bringsFirstTests(job: Job, { base, anatomy }: Work): boolean {
  const { kind } = submission(job.state).task;
  if (kind === 'chore' || kind === 'docs' || base.subject.checks.test.length > 0) return false;
  return anatomy.checks.some(({ holds }) => holds === 'tests');
}

async function planFor(job: Job, { request, anatomy: { checks }, waived }: Work): Promise<TrialPlan> {
  const changed = checks.filter(({ holds }) => holds === 'tests').map(({ change }) => change);
  const tests = new Set(changed.map(({ path }) => path));
  const { entries } = await readTree(job.mirror, request.checkpoint.head);
  return {
    overlaid: checks.length > 0,
    needsProof: !waived,
    rewritten: changed.filter(({ before }) => before).map(({ path }) => path),
    settingsChanged: checks.some(({ holds }) => holds === 'settings'),
    // Some runners name a package or a class in place of a file.
    touched: (file = '') => (entries.has(file) ? tests.has(file) : tests.size > 0),
  };
}
