import t from 'tap';
import { dissect } from '../src/diff/anatomy.ts';
import { lostAssertions } from '../src/diff/assertions.ts';

const version = (content) =>
  content === undefined
    ? undefined
    : { mode: '100644', id: '', bytes: Buffer.from(typeof content === 'string' ? content : JSON.stringify(content)) };
const dissected = (files, commands = ['npm test']) =>
  dissect(
    Object.entries(files).map(([path, [before, after]]) => ({ path, before: version(before), after: version(after) })),
    commands,
  );

const RUST = (code, test) => `pub fn a() -> u8 { ${code} }\n\n#[cfg(test)]\nmod tests {\n${test}\n}\n`;
const scripts = (more) => ({ scripts: { test: 'npm run unit', unit: 'mocha', start: 'node .', ...more } });

t.test('what belongs to the checks, and what needs a proof', async (t) => {
  for (const [name, path, before, after, holds, needsProof, commands] of [
    ['code', 'a.js', '1', '2', [], true],
    ['a test', 'test/a.js', '1', '2', ['tests'], false],
    ['docs', 'README.md', '1', '2', [], false],
    ['a dependency', 'package.json', { dependencies: { a: '1' } }, { dependencies: { a: '2' } }, [], false],
    ['an entry point', 'package.json', { main: 'a' }, { main: 'b' }, [], true],
    ['a script that the tests reach', 'package.json', scripts(), scripts({ unit: 'true' }), ['settings'], true],
    ['a new hook', 'package.json', scripts(), scripts({ preunit: 'rm test/a.js' }), ['settings'], true],
    ['another script', 'package.json', scripts(), scripts({ start: 'node a' }), [], true],
    ['a new settings file', '.mocharc.json', undefined, '{}', ['settings'], true],
    ["Node's settings", 'node.config.json', '{}', '{"test":{"test-skip-pattern":"a"}}', ['settings'], true],
    ['a table of settings', 'pyproject.toml', '[tool.ruff]\na = 1\n', '[tool.ruff]\na = 2\n', ['settings'], true],
    ['line endings of such a table', 'setup.cfg', '[flake8]\na = 1\n', '[flake8]\r\na = 1\r\n', [], false],
    [
      'a Python dependency',
      'pyproject.toml',
      '[project]\ndependencies = ["a"]',
      '[project]\ndependencies = ["a>2"]',
      [],
      false,
    ],
    ['tests inside Rust', 'src/a.rs', RUST(1, ''), RUST(1, 'fn t() {}'), ['tests'], false],
    ['tests and code inside Rust', 'src/a.rs', RUST(1, ''), RUST(2, 'fn t() {}'), ['tests'], true],
    ['a new script that the proof runs', 'repro.js', undefined, '1', ['tests'], true, ['node repro.js']],
    ['the program that the proof runs', 'cli.js', '1', '2', [], true, ['node cli.js --version']],
  ]) {
    const { checks, scope } = await dissected({ [path]: [before, after] }, commands);
    t.same([checks.map((check) => check.holds), scope === 'code'], [holds, needsProof], name);
  }
});

t.test('the base gets a new package only if a test imports it', async (t) => {
  const manifest = { 'package.json': [{}, { devDependencies: { sinon: '1' } }] };
  const holds = async (test) =>
    (await dissected({ ...manifest, 'test/a.js': [undefined, test] })).checks.map((check) => check.holds);
  t.same(await holds(`require('sinon')`), ['tests', 'dependencies']);
  t.same(await holds(`require('../a')`), ['tests']);
});

t.test('a Rust module comes and goes with its file of tests', async (t) => {
  const [code, tests] = ['#[cfg(test)]\nmod tests;\n', '#[test]\nfn a() {}\n'];
  const laidOver = async (files) => (await dissected(files)).checks.map(({ change }) => change.path);
  const added = { 'src/a/tests.rs': [undefined, tests], 'tests/a.rs': [undefined, tests] };
  t.same(await laidOver({ ...added, 'src/a.rs': [undefined, code] }), ['tests/a.rs']);
  t.same(await laidOver({ ...added, 'src/a/mod.rs': [undefined, code] }), ['tests/a.rs']);
  t.same(await laidOver({ 'src/a.rs': [code], 'src/a/tests.rs': [tests] }), []);
  t.same(await laidOver({ ...added, 'src/a.rs': ['', code] }), ['src/a/tests.rs', 'tests/a.rs', 'src/a.rs']);
});

t.test('lost assertions', async (t) => {
  for (const [name, before, after, lost] of [
    ['a new one', 'assert.equal(a, 1);', 'assert.equal(a, 1);\nassert.equal(b, 2);', false],
    ['layout and quotes', `  assert.equal(a, 'x');\r\n`, `assert.equal(\n  a,\n  "x",\n)\n`, false],
    [
      'a one-line test that grows',
      `it('a', () => expect(a).toBe(1));`,
      `it('a', () => {\n  expect(a).toBe(1);\n  expect(b).toBe(1);\n});`,
      false,
    ],
    ['an import', `const assert = require('assert');`, `const assert = require('node:assert');`, false],
    ['a weaker matcher', 'expect(a)\n  .toBe(1);', 'expect(a)\n  .toBeDefined();', true],
    ['a value on a later line', 'assert.deepEqual(a, [\n  1,\n]);', 'assert.deepEqual(a, [\n  2,\n]);', true],
    ['commented out', 'assert a == 1', '# assert a == 1', true],
    ['in a block comment', 'assert_eq!(a, 1);', '/*\nassert_eq!(a, 1);\n*/', true],
    ['one of two', 't.Errorf("no")\nt.Errorf("no")', 't.Errorf("no")', true],
    ['one that requires its subject', "assert.equal(require('a')(), 4);", 'assert.ok(a);', true],
    ['an import', "const assert = require('assert');", '', false],
    ['a variable for the expected value', 'expectedText = a', 'wanted = a', false],
    ['an early return', 'it(() => {\n  assert.ok(a);\n})', 'it(() => {\n  return;\n  assert.ok(a);\n})', true],
    ['a caught failure', 'def t():\n  assert a', 'def t():\n  try:\n    assert a\n  except: pass', true],
    [
      'a return in a new test above',
      'it(() => {\n  assert.ok(a);\n})',
      'it(() => {\n  return b;\n})\nit(() => {\n  assert.ok(a);\n})',
      false,
    ],
    ['in a shell script', '[ "$(a)" = 3 ]', 'true', true],
  ]) {
    t.equal(lostAssertions([{ path: 'a', before, after }]).length > 0, lost, name);
  }
  const line = 'assert.ok(a);';
  t.same(
    lostAssertions([
      { path: 'a', before: line, after: '' },
      { path: 'b', before: '', after: line },
    ]),
    [],
    'moved to another file',
  );
});
