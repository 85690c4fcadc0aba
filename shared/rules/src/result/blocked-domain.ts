import { domainKey } from '@opav/protocol';
import type { TracedResult } from '../facts.ts';
import { hasFailed } from '../history/error-shown.ts';
import { escalate, isApproved, type Rule, warn } from '../verdict.ts';

/** Each would be a pause of its own. */
const MOST_HOSTS = 3;
const PRIVATE_HOSTS = 'Approving opens a public host. A private address opens only if OPAV_DOMAINS names it.';

/** A host off the allowlist needs a human if the task needed it. Telemetry under a command that worked does not. */
export const blockedDomain: Rule<TracedResult> = {
  name: 'blocked-domain',
  judge(facts) {
    const { blockedHosts, command, trace, state } = facts;
    const hosts = [...new Set(blockedHosts)].filter((host) => !isApproved(state, domainKey(host)));
    if (hosts.length === 0) return [];
    if (!hasFailed(facts, command))
      return warn(`Blocked, as not on the allowlist: ${hosts.join(', ')}. If you need one, use ask with its domain.`);
    return hosts.slice(0, MOST_HOSTS).map((domain) =>
      escalate(
        {
          trigger: 'domain',
          summary: `A command failed after it was kept from ${domain}, which is not on the allowlist.`,
          details: { domain, command: command?.text ?? trace.label, error: trace.error?.line, note: PRIVATE_HOSTS },
          covers: [domainKey(domain)],
        },
        `Do without ${domain}.`,
      ),
    );
  },
};
