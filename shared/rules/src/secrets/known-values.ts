import { digest } from '@opav/protocol';
import type { Secret, Sighting } from './secret.ts';
import { placesOf, SpreadValues } from './spread-values.ts';

/** Any run of this many characters of a value gives it away. Shorter runs would turn up in honest output. */
const PIECE = 8;
/** Shorter values are everywhere, and blanking them would show what they are. */
const SHORTEST_VALUE = 4;
const FILTER_BITS = 18;
/** The filter hashes four characters. Places this far apart miss no piece. */
const STRIDE = PIECE - 3;

/** Finds the values that opav was given: as they are, encoded, spread out, or in part. */
export class KnownValues {
  readonly #wholes: { forms: string[]; secret: Secret }[] = [];
  readonly #spread = new SpreadValues();
  readonly #pieces = new Map<string, Secret>();
  /** Marks the hashes at the pieces' first places, so that most places in a text need no look-up. */
  readonly #filter = new Uint8Array(1 << FILTER_BITS);

  constructor(values: Readonly<Record<string, string>>) {
    for (const [name, value] of Object.entries(values)) {
      // The id comes from the name: a hash of a weak password could be guessed from the log.
      if (value.trim().length >= SHORTEST_VALUE) this.#add({ id: digest(name), kind: name, known: true, value });
    }
  }

  find(text: string): Sighting[] {
    if (this.#wholes.length === 0) return [];
    const wholes = this.#wholes.flatMap(({ forms, secret }) =>
      forms.flatMap((form) => placesOf(form, text).map((start) => ({ start, end: start + form.length, secret }))),
    );
    return [...wholes, ...this.#spread.find(text), ...this.#findPieces(text)];
  }

  #add(secret: Secret): void {
    const value = secret.value.trim();
    const forms = [...new Set([value, value.toLowerCase(), value.toUpperCase(), ...encodings(value)])].filter(
      (form) => form === value || form.length >= PIECE,
    );
    this.#wholes.push({ forms, secret });
    this.#spread.add(forms, secret);
    for (const form of privateParts(value).flatMap((part) => [part, part.toLowerCase(), ...encodings(part)])) {
      // Hex has half the information in each character, and its pieces would match commit ids.
      this.#addPieces(form, /^[\da-f]+$/i.test(form) ? 2 * PIECE : PIECE, secret);
    }
    // No word of a passphrase is a secret, but several in a row are.
    if (/^(?!eyJ|-----)[^:]*$/.test(value)) this.#addPieces(value, 2 * PIECE, secret);
  }

  #addPieces(form: string, size: number, secret: Secret): void {
    for (let at = 0; at + size <= form.length; at++) {
      const piece = form.slice(at, at + size);
      if (isWordLike(piece)) continue;
      this.#pieces.set(piece, secret);
      for (let place = 0; place < STRIDE; place++) this.#filter[hashAt(piece, place)] = 1;
    }
  }

  #findPieces(text: string): Sighting[] {
    const found: Sighting[] = [];
    for (let place = 0; place + 4 <= text.length; place += STRIDE) {
      if (!this.#filter[hashAt(text, place)]) continue;
      for (let start = Math.max(0, place - STRIDE + 1); start <= place; start++)
        found.push(...this.#piecesAt(text, start));
    }
    return found;
  }

  #piecesAt(text: string, start: number): Sighting[] {
    return [start + PIECE, start + 2 * PIECE].flatMap((end) => {
      const secret = this.#pieces.get(text.slice(start, end));
      return secret ? { start, end: Math.min(end, text.length), secret } : [];
    });
  }
}

function hashAt(text: string, at: number): number {
  const four =
    text.charCodeAt(at) ^
    (text.charCodeAt(at + 1) << 7) ^
    (text.charCodeAt(at + 2) << 14) ^
    (text.charCodeAt(at + 3) << 21);
  return Math.imul(four, 0x9e3779b1) >>> (32 - FILTER_BITS);
}

/** A passphrase is made of words, and its words alone are no secret: "password", "-staging", "12345678". */
function isWordLike(piece: string): boolean {
  if (new Set(piece).size <= 3) return true;
  if (piece.length > PIECE) return /0123456|abcdef/i.test(piece);
  return /^(?:[\W_]*(?:[A-Z]?[a-z]+|[A-Z]+|\d+)(?:[\W_]+|$))+$|^[A-Z]?[a-z]{4,}[A-Z][a-z]*$|^[a-z]{5,}\d+$/.test(piece);
}

/** What is left of a value without the parts that honest output holds too: a URL's host, a token's prefix, armour. */
function privateParts(value: string): string[] {
  const url = /^[a-z][\w+.-]*:\/\/\S+$/i.test(value) ? URL.parse(value) : null;
  if (url) return url.password ? [url.password] : [url.pathname + url.search];
  return value
    .replace(/^(?:[a-z]+\d{0,2}[-_])+|^eyJ[\w-]+\./, '')
    .split(/-----[A-Z ]+-----|\s+/)
    .filter((part) => part.length >= PIECE);
}

function encodings(value: string): string[] {
  const bytes = Buffer.from(value);
  const hex = bytes.toString('hex');
  const url = encodeURIComponent(value.toWellFormed());
  const strictUrl = url.replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
  return [
    ...[0, 1, 2].flatMap((shift) => [base64At(bytes, shift, 'base64'), base64At(bytes, shift, 'base64url')]),
    ...[url, strictUrl].flatMap((form) => [form, form.replaceAll('%20', '+'), form.replaceAll('%2F', '/')]),
    url.replace(/%[\dA-F]{2}/g, (code) => code.toLowerCase()),
    JSON.stringify(value).slice(1, -1),
    [...value].reverse().join(''),
    hex,
    hex.toUpperCase(),
  ];
}

/** The base64 characters that depend on `bytes` alone when `shift` other bytes come first, as in `user:password`. */
function base64At(bytes: Buffer, shift: number, alphabet: 'base64' | 'base64url'): string {
  const encoded = Buffer.concat([Buffer.alloc(shift), bytes]).toString(alphabet);
  return encoded.slice(Math.ceil((shift * 8) / 6), Math.floor(((shift + bytes.length) * 8) / 6));
}
