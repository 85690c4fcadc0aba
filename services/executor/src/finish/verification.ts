import { type ActionOf, isVerifying } from '@opav/protocol';
import type { Stint } from '../stint.ts';
import { readCandidate } from './candidate.ts';

/** Gets the verifier's verdict on the last commit, and reads that commit meanwhile. An earlier request is not repeated. */
export async function verify(stint: Stint, { proof, cannotProve }: ActionOf<'finish'>, call: string) {
  const { log, signal } = stint;
  if (!isVerifying(stint.log.state)) {
    const checkpoint = (await stint.save()) ?? (await stint.workbench()).workspace.checkpoint;
    const base = stint.prepared.baseCommit;
    await stint.record({ type: 'verification.requested', call, base, checkpoint, proof, cannotProve });
  }
  stint.unrecorded = false;
  const head = log.state.verifying?.checkpoint.head ?? log.state.verified?.commit;
  if (!head) throw signal.reason;
  const [verdict, candidate] = await Promise.all([
    log.until(({ verified }) => verified?.call === call && verified.commit === head && verified, signal),
    readCandidate(stint, head),
  ]);
  return { verdict, candidate };
}
