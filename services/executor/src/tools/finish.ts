import { isVerifying } from '@opav/protocol';
import { listSome } from '@opav/rules';
import { seekConsent, tellOfSecret } from '../finish/consent.ts';
import { deliverWork } from '../finish/deliver.ts';
import { conflictsOf, followBase } from '../finish/moved-base.ts';
import { seal } from '../finish/seal.ts';
import { verify } from '../finish/verification.ts';
import type { Stint } from '../stint.ts';
import { type Done, failed, refused, type Tool } from './tool.ts';

/**
 * Commits what is left, has it verified, gets the consent that it needs, and delivers it, which ends the task. A result
 * comes back only if one of these fails. Each stage finds in the log how far an earlier stint has come.
 */
export const finish: Tool<'finish'> = {
  reach: 'workspace',
  inSandbox: true,
  async run(stint, action, call) {
    const { delivery } = stint.log.state;
    if (delivery) return deliverWork(stint, action, delivery);
    const objection =
      !isVerifying(stint.log.state) &&
      (conflictsOf(stint, call) ?? unreadMessage(stint) ?? (await seal(stint, action)));
    if (objection) return objection;
    for (;;) {
      const { verdict, candidate } = await verify(stint, action, call);
      const denial = await tellOfSecret(stint, verdict);
      if (denial) return denial;
      if (verdict.outcome === 'failed') return { ...failed(verdict.explanation), notes: await leftOut(stint) };
      const baseMoved = candidate.commits.length > 0 && (await followBase(stint, call));
      const conflicts = conflictsOf(stint, call);
      if (conflicts) return conflicts;
      if (baseMoved) continue;
      const consent = unreadMessage(stint) ?? (await seekConsent(stint, verdict, candidate));
      return 'outcome' in consent ? consent : deliverWork(stint, action, consent);
    }
  },
};

function unreadMessage({ history }: Stint): Done | undefined {
  if (!history.hasUnreadMessage) return undefined;
  return refused('unread-message', 'Not delivered: a person has sent a message meanwhile. Heed it, then finish again.');
}

async function leftOut(stint: Stint): Promise<string[]> {
  const strays = (await stint.workbench()).workspace.uncommitted().map(({ path }) => path);
  return strays.length > 0 ? [`Never committed, and so not seen by the verifier: ${listSome(strays, 10)}.`] : [];
}
