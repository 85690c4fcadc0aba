import { type Concern, type Delivery, decisionOn, digest, type VerificationResult } from '@opav/protocol';
import { diffText } from '@opav/repo';
import { clip, judgeDelivery, oneLine } from '@opav/rules';
import type { Refusal } from '../calls/commits.ts';
import { secretFacts } from '../calls/facts.ts';
import { targetsDefault } from '../forge/remote.ts';
import type { Stint } from '../stint.ts';
import { type Done, refusedBy } from '../tools/tool.ts';
import type { Candidate } from './candidate.ts';

const DIFF_LIMIT = 100_000;

/** Verified work that may be delivered. */
export type Cleared = Omit<Delivery, 'branch'>;

/** Judges the verified commit once more, and pauses for whatever a human must allow. */
export async function seekConsent(
  stint: Stint,
  verdict: VerificationResult,
  { changes, commits, files }: Candidate,
): Promise<Cleared | Done> {
  const { task } = stint;
  const { baseCommit } = stint.prepared;
  const { commit, testChanges, modeChanges } = verdict;
  const mirror = await stint.mirror();
  const diff = () => diffText(mirror, baseCommit, commit);
  const denial = verdict.outcome === 'unverifiable' && (await doWithoutProof(stint, verdict, await diff()));
  if (denial) return denial;

  // With the grant the answer decides nothing, and it can cost a call to the origin.
  const lacksGrant = task.deliver === 'pull_request' && !task.grants?.includes('pull_request');
  const pullRequestToDefault = lacksGrant && changes.length > 0 && (await targetsDefault(stint));
  const judgement = await judgeDelivery({
    ...{ ...stint.context, ...secretFacts(stint), changes, commits, diff, testChanges, modeChanges },
    pullRequestToDefault,
  });
  if (judgement.decision === 'escalate') return stint.pause(...judgement.concerns);
  if (judgement.decision === 'refuse') return refusedBy(judgement);
  return { commit, files, notes: stint.redactor.redactAll(judgement.notes) };
}

/** Asks about a secret that a check has printed. Returns a result if the answer is no. */
export async function tellOfSecret(stint: Stint, { call, printedSecret }: VerificationResult) {
  const denied = 'The checks print a secret, and a human denied that. Keep it out of their output.';
  return printedSecret && ask(stint, call, printedSecret, { rule: 'printed-secret', message: denied });
}

/** Asks whether to deliver work that nothing proves. Returns a result if the answer is no. */
function doWithoutProof(stint: Stint, { call, explanation }: VerificationResult, diff: string) {
  const concern: Concern = {
    trigger: 'unverifiable',
    summary: `The work could not be proved (${oneLine(explanation, 160).replace(/\.$/, '')}); deliver it all the same?`,
    details: { reason: explanation, diff: clip(stint.redactor.redact(diff).text, DIFF_LIMIT) },
    // The answer holds for these doubts, even if the base moves on before the work is delivered.
    covers: [`unverifiable:${call}:${digest(explanation)}`],
  };
  const denied = `A human denied delivery without proof. Add a test that fails without your change.\n${explanation}`;
  return ask(stint, call, concern, { rule: 'unverifiable', message: denied });
}

/** Pauses, unless a human has answered the concern for this very `finish`. Returns the refusal if they said no. */
async function ask(stint: Stint, call: string, concern: Concern, refusal: Refusal): Promise<Done | undefined> {
  const answer = decisionOn(stint.log.state, concern.covers[0] ?? '');
  const { decision, message } = answer?.call === call ? answer : await stint.pause(concern);
  if (decision === 'approve') return undefined;
  const reply = message ? `\nTheir message: ${message}` : '';
  return refusedBy({ ...refusal, message: refusal.message + reply, denied: true });
}
