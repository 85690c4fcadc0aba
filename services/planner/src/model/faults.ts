import { type ModelSettings, messageOf } from '@opav/protocol';
import type { StreamedReply } from './stream.ts';

/** Why a call brought no reply, sorted by what mends it. */
export type Fault = { reason: string } & (
  | { kind: 'passing'; retryAfterSeconds: number | undefined }
  | { kind: 'overflow'; window: number | undefined }
  | { kind: 'unpaid' }
  | { kind: 'declined' }
  | { kind: 'fatal' }
);

const OVERFLOW =
  /context[_ ](length|window|size|limit)|(prompt|input) is too long|too many (input )?tokens|request_too_large|exceeds the maximum number of tokens|maximum (prompt|model) length/i;
const STATED_WINDOW =
  /(?:context (?:length|window|size|limit)(?: is| of)?(?: only)?|tokens allowed|tokens >|"n_ctx":|TPM\): Limit) ?\(?(?<tokens>\d[\d,]{3,})/i;
/** One request needs more tokens than a minute allows, so waiting does not help. */
const PAST_RATE = /Request too large for .*TPM\): Limit/;
const UNPAID = /insufficient_quota|credit balance is too low|your specified (workspace )?API usage limits/i;
const FILTERED = /blocked by content filter/i;
const BAD_KEY = /API[_ ]key[_ ](not valid|invalid|expired)/i;
const REASON_LENGTH = 300;

/** The fields of the SDK's errors, which differ between a refused request and an error inside a stream. */
interface Failure {
  message?: string;
  statusCode?: number;
  responseBody?: string;
  responseHeaders?: Record<string, string>;
  cause?: unknown;
  code?: string;
}

export function classify(error: unknown, settings: ModelSettings): Fault {
  const failure: Failure = typeof error === 'object' && error ? error : { message: String(error) };
  const { statusCode: status = 200, responseHeaders = {} } = failure;
  const said = `${failure.message} ${failure.code} ${failure.responseBody}`;
  const reason = describe(failure, settings);

  if (status === 402 || UNPAID.test(said)) return { kind: 'unpaid', reason };
  if (FILTERED.test(said)) return { kind: 'declined', reason };
  if (status === 401 || status === 403 || BAD_KEY.test(said))
    return { kind: 'fatal', reason: `${reason}; check the API key in ${settings.keyVariable}` };
  if (status === 413 || (status === 429 ? PAST_RATE : OVERFLOW).test(said)) {
    const stated = STATED_WINDOW.exec(said)?.groups?.tokens;
    const window = stated ? Number(stated.replaceAll(',', '')) : undefined;
    return { kind: 'overflow', reason, window };
  }
  if (status < 300 || status >= 500 || [408, 409, 429].includes(status))
    return { kind: 'passing', reason, retryAfterSeconds: retryAfter(responseHeaders, said) };
  return { kind: 'fatal', reason: `${reason}; check OPAV_MODEL and OPAV_MODEL_URL` };
}

/** A reply that has no call because the provider stopped it, which is not the model being idle. */
export function withheldFault({ withheld, content }: StreamedReply, { name }: ModelSettings): Fault | undefined {
  if (!withheld || content.some(({ type }) => type === 'tool-call')) return undefined;
  const reason = `${name} withheld its reply (${withheld.reason.slice(0, REASON_LENGTH)})`;
  return withheld.by === 'filter' ? { kind: 'declined', reason } : { kind: 'passing', reason, retryAfterSeconds: 0 };
}

function describe({ statusCode = 200, message, cause, code }: Failure, { name, key }: ModelSettings): string {
  const refused = statusCode >= 300;
  const detail = (!refused && cause ? messageOf(cause) : message) || code || 'no reason given';
  // Some servers quote the key that they turn down.
  const line = (key ? detail.replaceAll(key, '[key]') : detail).replace(/[\s\p{Cc}]+/gu, ' ').slice(0, REASON_LENGTH);
  return refused ? `${name} answered ${statusCode} (${line})` : `${name} gave no whole reply (${line})`;
}

function retryAfter(headers: Record<string, string>, body: string): number | undefined {
  const header = headers['retry-after'] ?? '';
  const candidates = [
    Number.parseFloat(headers['retry-after-ms'] ?? '') / 1000,
    /^[\d.]+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000,
    // Google gives the delay in the body.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]),
  ];
  return candidates.find((seconds) => seconds >= 0);
}
