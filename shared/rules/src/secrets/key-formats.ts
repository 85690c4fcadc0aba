import { digest } from '@opav/protocol';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { mayHoldKey } from './key-cues.ts';
import type { Sighting } from './secret.ts';

/**
 * Secretlint's scanners that we leave out. Its comment filter lets the scanned text switch the scan off, its GCP rule
 * opens files, and the others report the wrong range or fire on every README's sample URL: see `FORMATS` for those.
 */
const LEFT_OUT = /-(filter-comments|gcp|aws|npm|basicauth|database-connection-string|privatekey)$/;

/** Formats that Secretlint lacks. The group `key`, where there is one, is the secret. Each needs a cue in `mayHoldKey`. */
const FORMATS: Record<string, RegExp> = {
  // No end marker is needed: `head id_rsa` gives most of a key away.
  'private key':
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]{1,20}: .{1,80}\n){0,40}(?<key>[A-Za-z\d+/]{40}(?:[A-Za-z\d+/=]|(?:\s|\\[rn]){1,40}(?=[A-Za-z\d+/=]{16}|[A-Za-z\d+/=]{1,15}(?:\s|\\[rn]){1,40}-----END)){0,12000})/dg,
  'end of a private key':
    /-----END (?<=(?<key>(?:[A-Za-z\d+/]{60,76}\r?\n){1,100}[A-Za-z\d+/=]{1,76})\r?\n-----END )[A-Z ]{0,20}PRIVATE KEY/dg,
  'AWS access key': /\b(?:AKIA|ASIA)[A-Z2-7]{16}\b/dg,
  'AWS secret key': /secret_?access_?key["']?\s{0,4}(?::|=>?)\s{0,4}["']?(?<key>[A-Za-z\d/+]{40})(?![A-Za-z\d/+])/dgi,
  'Google API key': /\bAIza[\w-]{35}(?![\w-])/dg,
  'npm token': /\bnpm_[A-Za-z\d]{36}\b|_authToken=["']?(?<key>[\w+/=.-]{20,2000})/dg,
  'PyPI token': /\bpypi-AgE[\w-]{50,2000}/dg,
  'API key': /(?<![\w-])sk-(?:[a-z]{2,8}\d{0,2}-){0,2}(?=[\w-]{0,200}?[A-Za-z\d]{20})[\w-]{32,300}/dg,
  'JSON web token': /\beyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{20,2000}/dg,
  'bearer token': /\b[Bb]earer (?<key>[\w.~+/-]{24,4000}=*)/dg,
  'password in a URL':
    /:\/\/[\w.%+-]{0,100}:(?<key>[\w.%+!*~=-]{12,300})@(?!localhost\b|127\.|(?:[\w-]+\.)*example\b)/dg,
};

/** A key of no known format, told by the name that it is given. */
const NAMED_KEY =
  /(?:(?:api|secret)[_-]?key|secret|password|(?:api|auth|access)[_-]?token)["']? ?[:=] ?["']?(?<key>[\w+/-]{20,200}={0,2})(?![\w+/(.-])/dgi;

const PLACEHOLDER = /example|x{6}|\*{4}|your[_-]|placeholder|changeme|0{10}/i;

type Scanner = (typeof rules)[number];
type Handler = ReturnType<Scanner['create']>;
type Source = Parameters<NonNullable<Handler['file']>>[0];

let scanners: Handler[] | undefined;
let reported: { kind: string; range: readonly [number, number] }[] = [];

/** Finds text that has the shape of a key or token. Hashes, UUIDs and integrity strings have none of these shapes. */
export function findKeys(text: string): Sighting[] {
  if (!mayHoldKey(text)) return [];
  // Each scanner is called directly: they are synchronous, and Secretlint's engine around them costs a millisecond a call.
  scanners ??= rules.filter((rule) => !LEFT_OUT.test(rule.meta.id)).map(startScanner);
  reported = [];
  for (const scanner of scanners) scanner.file?.({ content: text } as Source);
  for (const [kind, pattern] of Object.entries(FORMATS)) {
    for (const { indices } of text.matchAll(pattern)) {
      const range = indices?.groups?.key ?? indices?.[0];
      if (range && looksRandom(text.slice(...range))) reported.push({ kind, range });
    }
  }
  for (const { indices, groups } of text.matchAll(NAMED_KEY)) {
    const range = indices?.groups?.key;
    if (range && isNoise(groups?.key ?? '')) reported.push({ kind: 'key or password', range });
  }
  return reported
    .map(({ kind, range: [start, end] }) => {
      const value = text.slice(start, end);
      return { start, end, secret: { id: digest(value), kind, known: false, value } };
    })
    .filter(({ secret }) => secret.kind.endsWith('private key') || !PLACEHOLDER.test(secret.value));
}

function startScanner(rule: Scanner): Handler {
  const kind = `${rule.meta.id.replace(/^.*-rule-/, '')} token`;
  const context = {
    sharedOptions: {},
    // A translated message would quote the secret.
    createTranslator: () => () => undefined as never,
    report: ({ range }: { range: readonly [number, number] }) => void reported.push({ kind, range }),
    ignore: () => {},
  };
  return rule.create(context, {});
}

/** Random text changes between letters, capitals and digits about every other character, and a name seldom does. */
function isNoise(key: string): boolean {
  const changes = key.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  return /\d/.test(key) && changes >= 0.3 * key.length;
}

/** Tells `Bearer 9f8Kq…` from `Bearer some-token-from-the-settings`. */
function looksRandom(key: string): boolean {
  return /^A[KS]IA/.test(key) || (key.match(/[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2}/g)?.length ?? 0) >= 2;
}
