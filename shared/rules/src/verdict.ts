import { type Concern, decisionOn, type TaskState } from '@opav/protocol';

/** What one rule says, from the mildest to the strictest. */
export type Verdict =
  | { decision: 'allow' }
  | { decision: 'warn'; message: string }
  | { decision: 'refuse'; message: string }
  | { decision: 'escalate'; concern: Concern; ifDenied: string };

export const allow: Verdict = { decision: 'allow' };

/** The action goes ahead, and the model is told. */
export const warn = (message: string): Verdict => ({ decision: 'warn', message });

/** The action does not go ahead. `message` says what to do instead. */
export const refuse = (message: string): Verdict => ({ decision: 'refuse', message });

/** A human decides. `ifDenied` says what the model should do after a no. */
export const escalate = (concern: Concern, ifDenied: string): Verdict => ({ decision: 'escalate', concern, ifDenied });

export interface Rule<Facts> {
  name: string;
  judge(facts: Facts): Verdict | Verdict[] | Promise<Verdict | Verdict[]>;
}

/** What a list of rules says: the strictest verdict, and every warning as a note. */
export type Judgement = { notes: string[] } & (
  | { decision: 'allow' }
  // `denied`: a human said no.
  | { decision: 'refuse'; rule: string; message: string; denied: boolean }
  | { decision: 'escalate'; concerns: Concern[] }
);

export const isApproved = (state: TaskState, key: string) => decisionOn(state, key)?.decision === 'approve';

/** Asks every rule. What a human has approved is allowed, and what a human has denied is refused. */
export async function judge<Facts extends { state: TaskState }>(
  rules: Rule<Facts>[],
  facts: Facts,
): Promise<Judgement> {
  const notes: string[] = [];
  const concerns: Concern[] = [];
  const refusals: { rule: string; message: string; denied: boolean }[] = [];
  for (const rule of rules) {
    for (const given of [await rule.judge(facts)].flat()) {
      const verdict = settle(given, facts.state);
      if (verdict.decision === 'warn') notes.push(verdict.message);
      if (verdict.decision === 'escalate') concerns.push(verdict.concern);
      if (verdict.decision === 'refuse')
        refusals.push({ rule: rule.name, message: verdict.message, denied: given !== verdict });
    }
  }
  if (concerns.length > 0) return { decision: 'escalate', concerns, notes };
  if (!refusals[0]) return { decision: 'allow', notes };
  return { decision: 'refuse', ...refusals[0], message: refusals.map(({ message }) => message).join('\n'), notes };
}

function settle(verdict: Verdict, state: TaskState): Verdict {
  if (verdict.decision !== 'escalate') return verdict;
  const answers = verdict.concern.covers.map((key) => decisionOn(state, key));
  if (answers.every((answer) => answer?.decision === 'approve')) return allow;
  if (!answers.every((answer) => answer?.decision === 'deny')) return verdict;
  const reply = answers[0]?.message ? ` Their message: ${answers[0].message}` : '';
  return refuse(`A human denied this. ${verdict.ifDenied}${reply}`);
}
