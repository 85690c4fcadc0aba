import { PassThrough } from 'node:stream';

const MAX_COMPLAINT_LENGTH = 1000;

/** A sink for standard error that keeps only its start. */
export function complaints() {
  let text = '';
  const sink = new PassThrough().on('data', (chunk) => (text = `${text}${chunk}`.slice(0, MAX_COMPLAINT_LENGTH)));
  return { sink, complaint: () => text.trim() };
}
