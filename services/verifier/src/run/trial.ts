import type { TestCase } from '@opav/checks';
import { hasFailed, type TreeName, type Trial } from '../judge/evidence.ts';
import { judgeTrial, type TrialFacts, type TrialVerdict } from '../judge/trial.ts';
import type { Benches } from './benches.ts';

/** A difference is confirmed once, and once more if a round is this quick: a coin toss passes two rounds too often. */
const QUICK_MS = 2000;

export interface TrialPlan extends TrialFacts {
  /** Whether the candidate changes any test or setting. If not, the base's own run stands for `before`. */
  overlaid: boolean;
  needsProof: boolean;
}

export type JudgedTrial = TrialVerdict & { trial: Trial };

interface Round {
  verdict: TrialVerdict;
  quick: boolean;
}

type Play = (trial: Trial, trees: (TreeName | false)[], only?: TestCase[]) => Promise<Round>;

/** Runs one command on the trees that have something to say, and again where they differ. */
export async function runTrial(
  { check, role, base }: Pick<Trial, 'check' | 'role' | 'base'>,
  benches: Benches,
  plan: TrialPlan,
): Promise<JudgedTrial> {
  const play: Play = async (trial, trees, only) => {
    const runs = trees
      .filter((tree) => tree !== false)
      .map(async (tree) => {
        const run = await (await benches.on(tree))?.test(role, check, only);
        if (run) trial[tree].push(run);
        return run?.durationMs ?? 0;
      });
    const quick = Math.max(...(await Promise.all(runs))) < QUICK_MS;
    return { verdict: judgeTrial(trial, plan), quick };
  };
  const known = base.length > 0 && !plan.overlaid;
  const trial: Trial = { check, role, base, before: known ? [...base] : [], after: [], held: [] };
  // The proof will be an old failure, which must be seen again, so its sandbox is made ready meanwhile.
  if (known && plan.needsProof && base.some(hasFailed)) benches.prepare('before');
  let first = await play(trial, ['after', !known && 'before', base.length > 0 && 'held']);
  // A model's command has no baseline, and only the base can tell an old failure from a new test that fails.
  if (check.source === 'model' && first.verdict.oldFailures.length > 0)
    first = { ...(await play(trial, ['base'])), quick: first.quick };
  if (!first.quick && (await holdsInPart(trial, first.verdict, play))) return { ...first.verdict, trial };

  let { verdict } = first;
  for (let again = 0; again < 2 && differences(verdict).size > 0; again++) {
    const round = await play(trial, treesBehind(verdict));
    verdict = round.verdict;
    if (!round.quick) break;
  }
  return { ...verdict, trial };
}

/** What a second run must confirm. A run that was cut short is not worth another. */
function differences({ proofs, faults, dropped, altered, obstacles }: TrialVerdict): Set<string> {
  const all = [...proofs, ...faults.map(({ line }) => line), ...dropped, ...altered.map((id) => `altered ${id}`)];
  return new Set(obstacles.length > 0 ? [] : all);
}

const treesBehind = ({ altered, doubtsBase }: TrialVerdict): (TreeName | false)[] => [
  'after',
  'before',
  altered.length > 0 && 'held',
  doubtsBase && 'base',
];

/** Confirms a slow suite's differences by their files alone. It can only agree: a test may need the rest of its suite. */
async function holdsInPart(trial: Trial, verdict: TrialVerdict, play: Play): Promise<boolean> {
  const wanted = differences(verdict);
  if (wanted.size === 0 || verdict.decisive.length === 0) return false;
  const part: Trial = { ...trial, base: [...trial.base], before: [], after: [], held: [] };
  for (let again = 0; again < 2; again++) {
    const round = await play(part, treesBehind(verdict), verdict.decisive);
    if (!differences(round.verdict).isSupersetOf(wanted)) return false;
    if (!round.quick) break;
  }
  return true;
}
