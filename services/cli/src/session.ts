import { type Client, connectClient } from '@opav/bus';
import { type Attachment, attach, type Needs } from './stack/attach.ts';

export interface Session {
  client: Client;
  /** Absent when OPAV_NATS_URL names the opav to use. */
  stack: Attachment | undefined;
}

/** Whether the settings name an opav to use in place of the local stack. */
export const isRemote = Boolean(process.env.OPAV_NATS_URL?.trim());

/** Does a command's work on the opav that the settings name, or else on the local stack. */
export async function withSession<T>(needs: Needs, work: (session: Session) => Promise<T>): Promise<T> {
  const local = isRemote ? undefined : await attach(process.env, needs);
  async function connectAndWork(): Promise<T> {
    await using client = await connectClient(local ? { OPAV_NATS_URL: local.hello.natsUrl } : process.env);
    return await work({ client, stack: local?.stack });
  }
  return Promise.race([connectAndWork(), ...(local ? [local.stack.lost] : [])]);
}

/** The same, for work that a service must answer. */
export function withServices<T>(work: (client: Client) => Promise<T>): Promise<T> {
  return withSession({}, async ({ client, stack }) => {
    await stack?.ready();
    return work(client);
  });
}

/** Aborts at the first Ctrl-C. A second ends the command at once. */
export function interruption(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupted.abort());
  return interrupted.signal;
}
