import { setTimeout as delay } from 'node:timers/promises';
import { messageOf, OpavError } from '@opav/protocol';
import type { RequestInit, Response } from 'undici';
import type { Mirror } from './mirror.ts';
import { Outage, PATIENCE_MS } from './outage.ts';

const SILENCE_MS = 60_000;
/** What GitHub asks for when it names no time. */
const DEFAULT_WAIT_MS = 60_000;

/**
 * One request from the trusted side, through the operator's proxy. A redirect to another origin loses the
 * `authorization` header. What may pass by itself is thrown as an `Outage`, after any wait that the server asks for.
 */
export async function request({ env, signal }: Mirror, url: string, init: RequestInit): Promise<Response> {
  const { EnvHttpProxyAgent, fetch } = (await import('undici')).default;
  const variable = (name: string) => env[name] ?? env[name.toUpperCase()] ?? '';
  const dispatcher = new EnvHttpProxyAgent({
    ...{ httpProxy: variable('http_proxy'), httpsProxy: variable('https_proxy'), noProxy: variable('no_proxy') },
    ...{ headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS, pipelining: 0 },
    // A request that is forwarded in place of tunnelled loses those limits.
    proxyTunnel: true,
  });
  const { host } = new URL(url);
  const response = await fetch(url, { ...init, dispatcher, signal }).catch((error) => {
    signal?.throwIfAborted();
    const why = messageOf(error.cause ?? error);
    if (!/certificate/i.test(why)) throw new Outage(why);
    throw new OpavError(`Cannot trust ${host} (${why}); name its authority's file in NODE_EXTRA_CA_CERTS`);
  });
  const waitMs = await waitAskedBy(response);
  if (waitMs === undefined && response.status < 500) return response;
  await response.body?.cancel();
  if (waitMs !== undefined && waitMs > PATIENCE_MS.known) {
    throw new OpavError(
      `The rate limit of ${host} holds for ${Math.ceil(waitMs / 60_000)} more minutes; try again then`,
    );
  }
  await delay(waitMs ?? 0, undefined, { signal });
  throw new Outage(`status ${response.status}`);
}

/** GitHub tells of a rate limit with 403 too, and its GraphQL with 200. */
async function waitAskedBy(response: Response): Promise<number | undefined> {
  const { status, headers } = response;
  const header = (name: string) => headers.get(name) ?? headers.get(`x-${name}`);
  const isSpent = header('ratelimit-remaining') === '0';
  const mayBe = status === 403 || (isSpent && response.url.endsWith('/graphql'));
  const isLimited = status === 429 || (mayBe && /rate[ _]limit/i.test(await response.clone().text()));
  if (!isLimited) return undefined;
  const [after, reset] = [header('retry-after'), isSpent ? header('ratelimit-reset') : null];
  const waitMs = after ? Number(after) * 1000 : Number(reset ?? Number.NaN) * 1000 - Date.now();
  return Number.isNaN(waitMs) ? DEFAULT_WAIT_MS : Math.max(waitMs, 0);
}
