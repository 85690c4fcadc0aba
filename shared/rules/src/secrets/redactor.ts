import { findKeys } from './key-formats.ts';
import { KnownValues } from './known-values.ts';
import type { Secret, Sighting } from './secret.ts';

/** How much a stream keeps on each side of a cut, so that a secret across it is seen whole. The longest key fits. */
const OVERLAP = 16_384;
/** What a stream gathers before it scans, so that the overlap is not scanned over and over. */
const BATCH = 16 * OVERLAP;
/** Bounds the memory that a flood of keys can take. All of them are still blanked. */
const MOST_FOUND = 100;

/** Blanks secrets out of text: the values that it was given, and anything with the shape of a key. */
export class Redactor {
  readonly #known: KnownValues;

  /** @param values Secret values by name. A name is shown in place of its value. */
  constructor(values: Readonly<Record<string, string>> = {}) {
    this.#known = new KnownValues(values);
  }

  /** Where `text` holds secrets, in order and without overlaps. */
  find(text: string): Sighting[] {
    const merged: Sighting[] = [];
    for (const next of [...this.#known.find(text), ...findKeys(text)].sort((a, b) => a.start - b.start)) {
      const last = merged.at(-1);
      if (!last || next.start >= last.end) {
        merged.push(next);
        continue;
      }
      last.end = Math.max(last.end, next.end);
      if (next.secret.known && !last.secret.known) last.secret = next.secret;
    }
    return merged;
  }

  redact(text: string): { text: string; found: Secret[] } {
    const sightings = this.find(text);
    return { text: blank(text, sightings), found: distinct(sightings.map(({ secret }) => secret)) };
  }

  /** A copy of a JSON value with every string in it redacted. */
  redactAll<T>(value: T): T {
    const strings: string[] = [];
    JSON.stringify(value, (_, item) => (typeof item === 'string' && strings.push(item) ? undefined : item));
    // Each scan has a fixed cost, and nearly every value is clean.
    const isClean = this.find(strings.join('\n')).length === 0;
    const json = JSON.stringify(value, (_, item) =>
      !isClean && typeof item === 'string' ? this.redact(item).text : item,
    );
    return json === undefined ? value : JSON.parse(json);
  }

  stream(): RedactedStream {
    return new RedactedStream(this);
  }
}

/** Redacts output that comes in chunks. The result is that of redacting it whole, wherever the chunks are cut. */
export class RedactedStream {
  readonly #redactor: Redactor;
  readonly #decoder = new TextDecoder();
  readonly #found = new Map<string, Secret>();
  /** The end of what was returned, which may be what marks the next text as a secret, and then what is held back. */
  #text = '';
  #returned = 0;

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  /** The secrets in what has been returned so far, each once. */
  get found(): Secret[] {
    return [...this.#found.values()];
  }

  /** Takes a chunk, and returns the text that is now known to be safe, which is often none. */
  write(chunk: Uint8Array | string): string {
    this.#text += typeof chunk === 'string' ? chunk : this.#decoder.decode(chunk, { stream: true });
    if (this.#text.length < BATCH) return '';
    const limit = this.#text.length - OVERLAP;
    const line = this.#text.lastIndexOf('\n', limit) + 1;
    return this.#release(line > limit - OVERLAP ? line : limit);
  }

  /** Returns what was held back while more may follow, except for a last word that may be half a key. */
  flush(): string {
    const word = /(?<![\w+/=-])[\w+/=-]+$/.exec(this.#text.slice(this.#returned).slice(-OVERLAP))?.[0] ?? '';
    const mayBeKey = word.length >= 8 && /\d[A-Za-z]|[a-z][A-Z]{2}/.test(word);
    return this.#release(this.#text.length - (mayBeKey ? word.length : 0));
  }

  /** Returns all that was held back. */
  end(): string {
    this.#text += this.#decoder.decode();
    return this.#release(this.#text.length);
  }

  /** Returns the text up to `cut`, or to the end of a secret that lies across it. */
  #release(cut: number): string {
    const [whole, from] = [this.#text, this.#returned];
    if (cut === from) return '';
    const sightings = this.#redactor
      .find(whole)
      .filter(({ start, end }) => end > from && start < cut)
      .map(({ start, end, secret }) => ({ start: Math.max(0, start - from), end: end - from, secret }));
    const end = Math.max(cut, from + (sightings.at(-1)?.end ?? 0));
    for (const { secret } of sightings) if (this.#found.size < MOST_FOUND) this.#found.set(secret.id, secret);
    this.#returned = Math.min(end, OVERLAP);
    this.#text = whole.slice(end - this.#returned);
    return blank(whole.slice(from, end), sightings);
  }
}

function blank(text: string, sightings: Sighting[]): string {
  let result = '';
  let at = 0;
  for (const { start, end, secret } of sightings) {
    // Line breaks stay, so that line numbers still hold.
    result += `${text.slice(at, start)}[redacted: ${secret.kind}]${text.slice(start, end).replace(/[^\n]+/g, '')}`;
    at = end;
  }
  return result + text.slice(at);
}

function distinct(secrets: Secret[]): Secret[] {
  return [...new Map(secrets.map((secret) => [secret.id, secret])).values()];
}
