import { type CheckRun, firstItems, type VerificationResult } from '@opav/protocol';
import { listSome } from '@opav/rules';
import type { Fault } from './evidence.ts';
import { explain } from './explain.ts';
import type { LintVerdict } from './lint.ts';
import type { TrialVerdict } from './trial.ts';

/** Lists are stored in the log and shown in Status. */
const MOST_LISTED = 50;

export interface Findings {
  /** Whether there is a model to send a missing proof back to. */
  hasModel: boolean;
  waiver: string | undefined;
  cannotProve: string | undefined;
  /** False if neither the task, the base nor the model gave a test to run. */
  testable: boolean;
  /** Why there may be no proof, where that is known. */
  proofHints: string[];
  /** The candidate's set-up failed, so nothing else was run. */
  setup: Fault[];
  syntax: Fault[];
  lint: LintVerdict[];
  trials: TrialVerdict[];
  /** Changed check settings and assertions, seen in the diff. */
  edits: string[];
  /** `told`: an earlier verification has reported this very change. */
  modes: { line: string; told: boolean }[];
  misplaced: Fault[];
  obstacles: string[];
  unchecked: string[];
  commands: CheckRun[];
}

export type Verdict = Omit<VerificationResult, 'call' | 'commit'>;

export function decide(found: Findings): Verdict {
  const all = <Key extends 'proofs' | 'faults' | 'oldFailures' | 'unstable' | 'dropped' | 'altered' | 'obstacles'>(
    key: Key,
  ) => found.trials.flatMap((trial): TrialVerdict[Key][number][] => trial[key]);
  const syntactic = [...found.syntax, ...found.lint.flatMap(({ faults }) => faults)];
  const functional = [...found.setup, ...all('faults')];
  const structural = [...found.misplaced, ...found.modes.filter(({ told }) => !told)];
  const proofs = [...new Set(all('proofs'))];
  const unstable = [...new Set(all('unstable'))];
  const oldFailures = all('oldFailures');
  const blind = found.trials.filter((trial) => trial.blind).flatMap((trial) => trial.oldFailures);
  const blindness = blind.map(
    ({ line }) => `${line} fails on both sides and names no test, so a new failure would not show`,
  );
  const obstacles = [...found.obstacles, ...found.lint.flatMap((lint) => lint.obstacles), ...all('obstacles')];

  const unproved = proofs.length === 0 && !found.waiver;
  const sentBack = unproved && found.hasModel && found.testable && !found.cannotProve && obstacles.length === 0;
  const excused = found.waiver && !found.trials.some(({ failsOtherwise }) => failsOtherwise);
  const doubts = [
    ...obstacles,
    ...(unproved && (obstacles.length === 0 || found.cannotProve) ? [whyUnproved(found)] : []),
    ...(excused ? [] : blindness),
  ];
  const failed = sentBack || [syntactic, functional, structural].some((faults) => faults.length > 0);
  const outcome = failed ? 'failed' : doubts.length > 0 ? 'unverifiable' : 'passed';
  const lines = (faults: Fault[]) => some(faults.map(({ line }) => line));
  const testChanges = [
    ...some(found.edits),
    ...listed('Dropped or skipped', all('dropped')),
    ...listed("The candidate fails the base's version of", all('altered')),
    ...listed(
      "The base's lint settings find",
      found.lint.flatMap(({ silenced }) => silenced),
    ),
  ];

  return {
    outcome,
    explanation: explain({
      ...{ outcome, syntactic, functional, structural, doubts, proofs, oldFailures, unstable },
      waiver: found.waiver,
      missingProof: sentBack && functional.length === 0 ? found.proofHints : undefined,
    }),
    verification: {
      syntactic: { passed: syntactic.length === 0, findings: lines(syntactic) },
      functional: {
        passed: functional.length === 0 && !sentBack,
        proved: proofs.length > 0 && functional.length === 0 && doubts.length === 0,
        findings: [...lines(functional), ...(sentBack ? [whyUnproved(found)] : [])],
        proofs: some(proofs),
        ...(found.waiver && { waived: found.waiver }),
        oldFailures: lines(oldFailures),
        unstable: some(unstable),
        testChanges,
      },
      structural: {
        passed: found.misplaced.length + found.modes.length === 0,
        // Never cut short: the next verification looks here for what the model was told.
        findings: [...found.misplaced, ...found.modes].map(({ line }) => line),
      },
      commands: found.commands,
      unchecked: [
        ...found.unchecked,
        ...found.lint.flatMap((lint) => lint.unchecked),
        ...[...obstacles, ...blindness].map((line) => `${line}.`),
      ],
    },
    testChanges,
    modeChanges: found.modes.filter(({ told }) => told).map(({ line }) => line),
  };
}

function whyUnproved({ cannotProve, testable }: Findings): string {
  if (cannotProve) return `The work is said to be unprovable: ${cannotProve}`;
  return testable ? 'No test fails on the base and passes on the candidate' : 'There is no test to run';
}

const listed = (what: string, names: string[]) =>
  names.length > 0 ? [`${what}: ${listSome(names, MOST_LISTED)}`] : [];

const some = (lines: string[]) => firstItems(lines, MOST_LISTED);
