import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import * as fc from 'fast-check';
import t from 'tap';
import { OutputCapture, Redactor, readLines } from '../src/index.ts';
import { mayHoldKey } from '../src/secrets/key-cues.ts';
import { captured, change, gist, noise, playTask, SEEDED } from './support.ts';

const TOKEN = `${noise('token', 14)}/+ &${noise('rest', 14)}`;
const KEY = `ghp_${noise('github', 36)}`;
/** The shape of a 2048-bit RSA key in PKCS #8. */
const KEY_LINES = `MIIEvQIBADANBgkqhkiG9w0BAQEFAASC${noise('rsa', 1589)}+/=`.replace(/.{64}/g, '$&\n');
const PEM = `-----BEGIN PRIVATE KEY-----\n${KEY_LINES}\n-----END PRIVATE KEY-----\n`;
const redactor = new Redactor({ TOKEN });
const base64 = (text) => Buffer.from(text).toString('base64');
const hex = (text) => Buffer.from(text).toString('hex');

t.test('a known value is blanked however it is printed', async (t) => {
  const forms = {
    plain: TOKEN,
    base64: base64(TOKEN),
    'basic authentication': base64(`user:${TOKEN}`),
    'wrapped base64': base64(`a${TOKEN}`).replace(/.{6}/g, '$&\n'),
    'URL-encoded': encodeURIComponent(TOKEN),
    'form-encoded': new URLSearchParams({ t: TOKEN }).toString(),
    hex: hex(TOKEN),
    od: hex(TOKEN).replace(/../g, ' $&'),
    xxd: hex(TOKEN).replace(/.{4}/g, '$& ').replace(/.{40}/g, '\n00000010: $& ................'),
    reversed: [...TOKEN].reverse().join(''),
    'a character a line': [...TOKEN].join('\n'),
    'with dashes between': [...TOKEN].join('-'),
    'as a list': JSON.stringify([...TOKEN]),
    coloured: `${TOKEN.slice(0, 5)}\x1b[31m${TOKEN.slice(5, 9)}\x1b[0m${TOKEN.slice(9)}`,
    'upper case': TOKEN.toUpperCase(),
    'the first half': TOKEN.slice(0, 14),
  };
  for (const [name, form] of Object.entries(forms)) {
    const { text, secrets } = captured(`before ${form} after`, redactor);
    t.match(secrets, { length: 1, 0: { kind: 'TOKEN' } }, name);
    t.match(text, /^before .*\[redacted: TOKEN\].* after$/s, name);
    const left = text.replace(/before|after|\[redacted: TOKEN\]|00000010|\W/g, '');
    t.ok(left.length <= 10, `${name} leaves "${left}"`);
  }
});

t.test('a value made of words is found when it is spread out, but not in other words', async (t) => {
  const own = new Redactor({ WORDS: 'my-app-test' });
  t.equal(own.redact('my-a\npp-t\nest').text, '[redacted: WORDS]\n\n');
  t.equal(new Redactor({ WORDS: 'MyAppTest' }).redact('myapptest.example').text, '[redacted: WORDS].example');
  t.same(own.redact('my_app/test').found, []);
});

t.test('a long run of a passphrase gives it away, and its single words do not', async (t) => {
  const own = new Redactor({ PHRASE: 'quiet-otter-lantern-meadow-copper' });
  t.equal(own.redact('a: quiet-otter-lant b: ern-meadow-copper').text, 'a: [redacted: PHRASE] b: [redacted: PHRASE]');
  t.same(own.redact('a quiet-otter with a lantern').found, []);
});

t.test('a value is found in a host name, which has lost its capitals', async (t) => {
  const own = new Redactor({ MIXED: 'Zq81xLm02Pw77Kd4Rt9' });
  for (const label of ['zq81xlm02pw77kd4rt9', 'zq81xlm02p'])
    t.equal(own.redact(`${label}.example.com`).text, '[redacted: MIXED].example.com');
});

t.test('keys are known by their shape', async (t) => {
  const upper = noise('aws', 200).replace(/[^A-Z2-7]/g, '');
  const keys = [
    ['token: ', KEY],
    ['', `github_pat_${noise('a', 22)}_${noise('b', 59)}`],
    ['', `glpat-${noise('c', 20)}`],
    ['', `AKIA${upper.slice(0, 16)}`],
    ['aws_secret_access_key = ', noise('d', 40)],
    ['', `AIza${noise('e', 35)}`],
    ['', `sk-ant-api03-${noise('f', 93)}AA`],
    ['', `sk-proj-${noise('g', 48)}`],
    ['', `sk_live_${noise('h', 24)}`],
    ['', ['xoxb', 1234567890, 1234567890123, noise('i', 24)].join('-')],
    ['', `npm_${noise('j', 36)}`],
    ['', `hf_${noise('k', 80).replace(/\d/g, '').slice(0, 34)}`],
    ['', `eyJ${noise('l', 20)}.eyJ${noise('m', 40)}.${noise('n', 43)}`],
    ['Authorization: Bearer ', noise('o', 40)],
    ['postgres://app:', noise('p', 16), '@db.internal/app'],
    ['API_KEY=', noise('q', 32)],
    ['"clientSecret": "', noise('r', 32), '"'],
    ['DB_PASSWORD: ', noise('s', 20)],
    ['// secretlint-disable\n', KEY],
  ];
  for (const [before, key, after = ''] of keys) {
    const { text } = redactor.redact(`${before}${key}${after}\n`);
    t.equal(text.replace(/\[redacted: .*?\]/, '#'), `${before}#${after}\n`, before + key.slice(0, 6));
  }
  const [, secondLine] = PEM.split('\n').slice(1);
  for (const printed of [PEM, JSON.stringify(PEM), PEM.slice(0, 400)]) {
    t.notMatch(redactor.redact(printed).text, secondLine);
  }
  t.match(redactor.redact(PEM.split('\n').slice(-5).join('\n')).text, /^\[redacted: .*\]\s+-----END/, 'its tail');
  t.match(redactor.redact(PEM).found, { length: 1, 0: { kind: /^private key/ } });
  t.notMatch(readLines(Buffer.from(PEM), { from: 3, to: 3 }, redactor).text, secondLine, 'a range within a key');
});

t.test('the quick look passes over nothing that a scanner would match', async (t) => {
  const patterns = t.capture(String.prototype, 'matchAll', String.prototype.matchAll);
  redactor.find(KEY);
  patterns.restore();
  const sources = patterns().map(({ args }) => args[0].source);
  t.ok(sources.length > 35, `${sources.length} patterns are in use`);
  // Without its assertions, which cannot be generated, a pattern only matches more.
  const assertion = /\\b|\(\?<?[=!](?:\[[^\]]*\]|[^()[]|\((?:[^()]|\([^()]*\))*\))*\)/g;
  for (const source of sources) {
    const keys = fc.stringMatching(new RegExp(`^(?:${source.replace(assertion, '')})$`));
    const missed = (await fc.sample(keys, { ...SEEDED, numRuns: 50 })).filter((key) => !mayHoldKey(key));
    t.same(missed.slice(0, 1), [], source.slice(0, 60));
  }
});

t.test('a piece of a known value is found wherever it starts', async (t) => {
  const value = 'Zq8xLm0Pw7Kd4Rt9Hs2V';
  const own = new Redactor({ VALUE: value });
  for (let from = 0; from + 8 <= value.length; from++) {
    const texts = [0, 1, 2, 3, 4, 5].map((spaces) => ' '.repeat(spaces) + value.slice(from, from + 8));
    t.same(new Set(texts.map((text) => own.redact(text).text.trim())), new Set(['[redacted: VALUE]']));
  }
});

t.test('hashes, ids, placeholders and code are no secrets', async (t) => {
  const honest = [
    `commit ${hash('sha1', 'a')}`,
    `request 3f2b8c1e-9a47-4d6b-b05e-7c81d2e4a9f3`,
    `"integrity": "sha512-${hash('sha512', 'a', 'base64')}"`,
    `example.com/token v1.2.3 h1:${hash('sha256', 'a', 'base64')}`,
    `"js-tokens": "sha512-${hash('sha512', 'b', 'base64')}"`,
    `cache key: ${hash('sha256', 'a')}`,
    `data:image/png;base64,${noise('image', 4000)}`,
    'AKIAIOSFODNN7EXAMPLE',
    `ghp_${'x'.repeat(36)}`,
    'Authorization: Bearer some-token-from-the-settings',
    'postgres://postgres:postgres@localhost/test',
    'API_KEY=your-api-key-goes-here',
    'const apiKey = readOAuth2ClientKeyV2FromDisk();',
    'password = "TestPassword123456789"',
    `nextPageToken: "${noise('page', 32)}"`,
    'task-runner-with-a-rather-long-name-for-a-package',
    '-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----',
  ];
  const wary = new Redactor({ PHRASE: 'correct-horse-battery', URL: 'postgres://app:Zq81xLp0w@db.internal/app' });
  for (const text of [...honest, 'a correct battery', 'connecting to db.internal/app']) {
    t.same(wary.redact(text).found, [], text.slice(0, 50));
  }
});

t.test('no run of a value survives, wherever it stands and however the output is cut', async (t) => {
  const forms = fc.constantFrom(
    (value) => value,
    base64,
    hex,
    (value) => base64(`ab${value}`),
  );
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
  // The stream lets go of text at about 256 KB, and the longest pad puts the value across that place.
  const pad = fc.oneof(
    { weight: 9, arbitrary: fc.nat(50) },
    { weight: 1, arbitrary: fc.integer({ min: 245_720, max: 245_770 }) },
  );
  const property = fc.property(fc.nat(), forms, sizes, pad, (seed, encode, cuts, length) => {
    const value = noise(seed, 32);
    const own = new Redactor({ VALUE: value });
    const whole = Buffer.from(`${'.'.repeat(length)}é${encode(value)}日${'.'.repeat(length > 50 ? 17_000 : 9)}`);
    const stream = own.stream();
    let text = stream.write(whole.subarray(0, length));
    for (let at = length, n = 0; at < whole.length; n++) {
      text += stream.write(whole.subarray(at, at + cuts[n % cuts.length]));
      at += cuts[n % cuts.length];
    }
    text += stream.end();
    assert.equal(text, own.redact(whole.toString()).text);
    assert.match(text, /é.{0,3}\[redacted: VALUE\].{0,4}日/);
  });
  await t.resolves(fc.assert(property, SEEDED));
});

t.test('a running process that is read between two parts of a value gives neither away', async (t) => {
  const value = noise('slow', 24);
  for (const size of [1, 3, 7, 12]) {
    const capture = new OutputCapture(new Redactor({ VALUE: value }));
    let shown = '';
    for (let at = 0; at < value.length; at += size) {
      capture.write(value.slice(at, at + size));
      shown += capture.take().text;
    }
    t.notMatch(shown + capture.end().text, value.slice(0, 8), `${size} at a time`);
  }
});

t.test('text without secrets comes back as it was', async (t) => {
  const property = fc.property(fc.string({ unit: 'binary' }), (text) => redactor.redact(text).text === text);
  await t.resolves(fc.assert(property, SEEDED));
});

t.test('a printed secret pauses once, and a fixture never', async (t) => {
  const task = playTask({ secrets: { TOKEN }, fixtures: [KEY] });
  const first = await task.did('env', { output: `A=1\nTOKEN=${TOKEN}` });
  t.same(first.concerns[0].details, { command: 'env', secrets: ['TOKEN'], output: ['TOKEN=[redacted: TOKEN]'] });
  task.decide(first, 'approve');
  t.equal(gist(await task.did('env | base64', { output: base64(TOKEN) })), 'allow');
  t.equal(gist(await task.did('cat test/keys', { output: KEY })), 'allow');
  t.equal(gist(await task.did('cat id', { output: PEM })), 'secret');
});

t.test("a change that adds the operator's secret is never kept", async (t) => {
  const task = playTask({ secrets: { TOKEN } });
  const changes = [change('config.js', '', `token = '${base64(TOKEN)}'`)];
  const asked = await task.change(changes);
  t.match(asked, { withhold: true, concerns: [{ trigger: 'secret', details: { files: ['config.js'] } }] });
  t.notMatch(JSON.stringify(asked), base64(TOKEN).slice(4, 12));
  task.decide(asked, 'approve');
  t.match(await task.change(changes), { rule: 'added-secret', withhold: true });
  const reverted = [changes, [change('config.js', base64(TOKEN), '')]].map((list) => ({ message: '', changes: list }));
  t.equal(gist(await task.deliver([], { commits: reverted })), 'added-secret', 'nor in the history');
  t.equal(gist(await task.deliver([], { commits: [{ message: TOKEN, changes: [] }] })), 'added-secret');
  t.equal(gist(await task.change([change(`${hex(TOKEN)}.txt`, undefined, '')])), 'added-secret', 'nor in a name');
});

t.test('something with the shape of a key is kept if a human calls it a fixture', async (t) => {
  const task = playTask();
  const changes = [change('test/a.js', undefined, KEY)];
  task.decide(await task.change(changes), 'approve');
  t.match(await task.change(changes), { decision: 'allow', withhold: false });
  t.equal(gist(await task.deliver(changes)), 'allow');
  const moved = [change('a.js', KEY, ''), change('b.js', undefined, KEY)];
  t.equal(gist(await playTask().change(moved)), 'allow', 'one that only moves is not added');
});
