import { domainKey, domainSchema } from '@opav/protocol';
import type { ParsedAction } from '../facts.ts';
import { oneLine } from '../text.ts';
import { allow, escalate, type Rule, refuse } from '../verdict.ts';

/** `ask` pauses the task: for a host, or for an answer. */
export const askHuman: Rule<ParsedAction> = {
  name: 'ask',
  judge({ action, state }) {
    if (action.action !== 'ask') return allow;
    const { question } = action;
    if (!action.domain) {
      if (!question) return refuse('Give a `question`, or the `domain` that you need.');
      const covers = [`question:${state.pending[0]?.id}`];
      const concern = { trigger: 'question' as const, summary: oneLine(question), details: { question }, covers };
      return escalate(concern, 'Go on by your own judgement.');
    }
    const domain = action.domain.toLowerCase();
    if (!domainSchema.safeParse(domain).success)
      return refuse('Give the domain as host or host:port, with no scheme or path.');
    const summary = `The model asks to reach ${domain}, which is not on the allowlist.`;
    return escalate(
      { trigger: 'domain', summary, details: { domain, question }, covers: [domainKey(domain)] },
      `Do without ${domain}.`,
    );
  },
};
