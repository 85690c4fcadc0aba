import { domainKey } from '@opav/protocol';
import { escalate, type Rule, refuse } from '../verdict.ts';
import type { DetourFacts } from './facts.ts';

/** A page on a host off the allowlist needs a human, whether it was asked for or led to. */
export const unlistedHost: Rule<DetourFacts> = {
  name: 'blocked-domain',
  judge({ url, host, isPrivate }) {
    if (isPrivate) return refuse(`${host} is a private address, which only the operator can allow. Do without it.`);
    const summary = `The browser was kept from ${host}, which is not on the allowlist.`;
    return escalate(
      { trigger: 'domain', summary, details: { domain: host, url }, covers: [domainKey(host)] },
      `Do without ${host}.`,
    );
  },
};
