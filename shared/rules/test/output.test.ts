import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import t from 'tap';
import { clip, OUTPUT_LIMIT, OutputCapture, Redactor, readLines } from '../src/index.ts';
import { captured, SEEDED } from './support.ts';

const numbers = (count) => Array.from({ length: count }, (_, n) => `line ${n + 1}\n`).join('');
const read = (content, range = {}) => readLines(Buffer.from(content), range, new Redactor());

t.test('long output keeps its head and tail, and says how to get the rest', async (t) => {
  const { text, cut, bytes } = captured(numbers(100_000));
  t.match(text, /^line 1\n.*\n\[\d+ characters left out.*grep.*\nline 100000\n$/s);
  t.ok(cut && text.length < OUTPUT_LIMIT + 200);
  t.equal(captured('\n'.repeat(2e6)).bytes, 2e6, 'blank lines take no longer than others');
  t.equal(bytes, numbers(100_000).length);
  t.match(captured('\x1b[32mok\x1b[0m\n'), { text: /^ok\n$/, cut: false });
});

t.test('a long file is read in part', async (t) => {
  t.match(read(numbers(5000)).text, /^1\tline 1\n.*\[Lines 201-4980 of 5000 left out.*\n5000\tline 5000$/s);
  t.equal(read(numbers(5000), { from: 7, to: 8 }).text, '7\tline 7\n8\tline 8');
  t.equal(read('\uFEFFa\r\nb\r\n').text, '1\ta\n2\tb');
  t.equal(read(Buffer.from('caf\xE9', 'latin1')).text, '1\tcafé');
  t.match(read('x'.repeat(1e6)).text, /^1\tx{1000} \[999000 more/);
  t.match(read('a\0b').text, /binary/);
  t.match(read('a\n', { from: 9 }).text, /the file has 1/);
});

t.test('any range of any file is bounded, and shows true line numbers', async (t) => {
  const line = fc.option(fc.integer({ min: 1, max: 4000 }), { nil: undefined });
  const property = fc.property(fc.integer({ min: 1, max: 3000 }), line, line, (count, from, to) => {
    const { text } = read(numbers(count), { from, to });
    assert.ok(text.length < OUTPUT_LIMIT + 200);
    for (const shown of text.split('\n')) assert.match(shown, /^(\d+)\tline \1$|^\[/);
  });
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 100 }));
});

t.test('clipping never leaves half a character', async (t) => {
  const property = fc.property(fc.string({ unit: 'grapheme' }), fc.nat(20), (text, limit) =>
    clip(text, limit).isWellFormed(),
  );
  await t.resolves(fc.assert(property, SEEDED));
});

t.test('error and warning lines are told from lines that only mention one', async (t) => {
  const errors = [
    'TypeError: x is not a function',
    'Traceback (most recent call last):',
    'Exception in thread "main" java.lang.NullPointerException',
    'src/a.ts(3,1): error TS2304: Cannot find name',
    'error[E0425]: cannot find value',
    '--- FAIL: TestAdd (0.00s)',
    'fatal: not a git repository',
  ];
  const warnings = [
    'a.py:3: DeprecationWarning: use b',
    'warning: use of deprecated function `a`',
    'DEPRECATION: legacy install',
    'Warning: low disk space',
    'Deprecation warning: value provided is not in a recognized format',
    'Deprecated: Function each() is going away',
  ];
  const neither = [
    '✔ throws a TypeError',
    'test_Error PASSED',
    'src/errors.ts',
    '0 errors',
    ' * @deprecated Use b',
    '// Deprecated: use B',
  ];
  const output = (line) => captured(`start\n${line}\nend\n`);
  for (const line of errors) t.same(output(line).errors, [line]);
  for (const line of warnings) t.same(output(line).warnings, [line]);
  for (const line of neither) t.same([...output(line).errors, ...output(line).warnings], [], line);
});

t.test('output that begins with a byte order mark reads as without', async (t) => {
  const capture = new OutputCapture(new Redactor());
  capture.write(Buffer.from('\uFEFFtext\n'));
  t.equal(capture.end().text, 'text\n');
});
