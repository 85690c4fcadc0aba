import { JetStreamApiError, type MsgRequest, type StoredMsg } from '@nats-io/jetstream';
import { OpavError } from '@opav/protocol';
import type { Link } from './link.ts';
import { persist } from './persist.ts';
import { sleep } from './sleep.ts';

/**
 * A guest is a submitter or a decider, in a NATS account of its own. It may get stored messages under this prefix,
 * but may not create a consumer, because a consumer delivers to any subject that its creator names.
 */
export const GUEST_API = '$JS.opav.API';

const NOT_ENABLED_FOR_ACCOUNT = 10039;
const POLL_MS = 500;

/** Whether this is what an account without JetStream of its own is told. */
export function lacksJetStream(error: unknown): boolean {
  if (error instanceof JetStreamApiError) return error.code === NOT_ENABLED_FOR_ACCOUNT;
  return error instanceof Error && error.name === 'JetStreamNotEnabled';
}

/** Says so plainly if NATS turned a request down for the user's role. */
export function throwIfForbidden(error: Error, subject: string): void {
  if (![error.name, (error.cause as Error | undefined)?.name].includes('PermissionViolationError')) return;
  throw new OpavError(`The NATS user of OPAV_NATS_URL may not publish to ${subject}; use one whose role allows it`);
}

/** A stream's messages on a subject, got one by one. With `follow`, also those to come, until it aborts. */
export async function* getEach(link: Link, stream: string, subject: string, follow?: AbortSignal) {
  let seq = 1;
  while (!follow?.aborted) {
    const next = { seq, next_by_subj: subject } as MsgRequest;
    const message: StoredMsg | null = await persist(() => link.manager.streams.getMessage(stream, next), link.closed);
    if (message) {
      yield message;
      seq = message.seq + 1;
    } else if (follow) await sleep(POLL_MS, follow);
    else return;
  }
}
