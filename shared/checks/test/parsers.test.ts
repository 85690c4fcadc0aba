import * as fc from 'fast-check';
import t from 'tap';
import { embeddingOf, newFindings, readCases, readFindings, readPrintedCases } from '../src/index.ts';

const reading = { root: '/w', redact: (text) => text.replaceAll('hunter2', '[secret]') };
const brief = (cases) => cases?.map(({ id, status, broken }) => `${broken ? 'broken' : status} ${id}`);
const read = (name, text) => readCases(`${name}\0${text}\0`, reading);
const lines = (...events) => events.map((event) => JSON.stringify(event)).join('\n');
const seeded = { seed: 4, numRuns: 200 };

t.test('reports', async (t) => {
  const junit = `<?xml version="1.0"?><testsuite name="s"><testcase name="1" classname="a.B"/><testcase name="x &lt; y" classname="a.B">
    <failure message="no"><![CDATA[at <here>]]></failure></testcase><testcase name="z" classname="a.B"><skipped/></testcase></testsuite>`;
  const go = lines(
    { Action: 'run', Package: 'p', Test: 'TestA' },
    { Action: 'pass', Package: 'p', Test: 'TestA' },
    { Action: 'run', Package: 'p', Test: 'TestExits' },
    { Action: 'fail', Package: 'q', FailedBuild: 'q [q.test]' },
  );
  const cargo = `     Running unittests src/lib.rs (target/debug/deps/c-0a1b)\ntest t::a ... FAILED\ntest t::b ... ignored, slow\n   Doc-tests c\ntest src/lib.rs - f (line 9) ... ok\n`;
  const tape = 'TAP version 13\n# one\nok 1 same\nnot ok 2 same\n# two\nok 3 same\n1..3\n';
  const tap =
    'TAP version 14\n# Subtest: a.js\n    # Subtest: t\n        not ok 1 - x\n        1..1\n    not ok 1 - t\n    1..1\nnot ok 1 - a.js\n1..1\n';
  const jest = JSON.stringify({ testResults: [{ name: '/w/a.js', status: 'failed', assertionResults: [] }] });
  for (const [name, text, expected] of [
    ['r.xml', junit, ['passed a.B > 1', 'failed a.B > x < y', 'skipped a.B > z']],
    ['r.xml', junit.replace('x &lt; y', 'initializationError'), ['passed a.B > 1', 'broken a.B', 'skipped a.B > z']],
    ['r.xml', junit.replace('x &lt; y', 'executionError'), ['passed a.B > 1', 'broken a.B', 'skipped a.B > z']],
    ['r.go', go, ['passed p > TestA', 'failed p > TestExits', 'broken q']],
    [
      'r.cargo',
      cargo,
      ['passed Doc-tests c > src/lib.rs - f', 'failed c (src/lib.rs) > t::a', 'skipped c (src/lib.rs) > t::b'],
    ],
    ['r.tap', tape, ['failed one', 'passed two']],
    ['r.tap', tap, ['failed a.js > t']],
    ['r.jest', jest, ['broken a.js']],
    ['r.jest', '{"testRes', []],
    [
      'r.cases',
      `${lines({ name: 'a', status: 'passed' }, { name: 'a', status: 'failed' })}\n{"na`,
      ['passed a', 'failed a (2)'],
    ],
  ]) {
    t.same(brief(await read(name, text)), expected, name);
  }
  t.equal(await readCases('', reading), undefined, 'no report is not an empty one');
  t.same(brief(await readPrintedCases('1..2\r\nok 1 a\r\nnot ok 2 b\r\n', reading)), ['passed a', 'failed b']);
  t.equal(await readPrintedCases('ok\n', reading), undefined);
});

t.test('a secret is redacted before a message is cut', async (t) => {
  const [test] = await read(
    'r.cases',
    lines({ name: 'hunter2', status: 'failed', message: `${'x'.repeat(746)}hunter2${'x'.repeat(2000)}` }),
  );
  t.notMatch(JSON.stringify(test), /hunt/);
});

t.test('any text gives cases with ids of their own, and no error', async (t) => {
  const line = fc.oneof(
    fc.string(),
    fc.constantFrom(
      'ok 1 a',
      'not ok a',
      '# a',
      '    ok',
      '1..1',
      '{}',
      '{"name":"a"}',
      '{"name":"a (2)"}',
      'test a ... ok',
      '<testcase/>',
    ),
  );
  const property = fc.asyncProperty(
    fc.constantFrom('cases', 'jest', 'xml', 'go', 'cargo', 'tap'),
    fc.array(line),
    async (format, text) => {
      const ids = (await read(`r.${format}`, text.join('\n'))).map(({ id }) => id);
      return new Set(ids).size === ids.length;
    },
  );
  await t.resolves(fc.assert(property, seeded));
});

const place = { root: '/w', dir: 'api', isFile: (path) => /^api\/(my )?a\.\w+$/.test(path), failed: true };

t.test('findings', async (t) => {
  for (const [tool, output, expected] of [
    [
      'eslint',
      `\n/w/api/my a.js\n  3:7  error  'x' is unused  no-unused-vars\n\n✖ 1 problem`,
      [`api/my a.js:3 error 'x' is unused no-unused-vars`],
    ],
    ['tsc', 'a.ts(3,1): error TS2322: No.\r\n', ['api/a.ts:3 error TS2322: No.']],
    ['biome', 'a.ts:3:1 lint/style/useConst ━━━━━━━\n', ['api/a.ts:3 lint/style/useConst']],
    ['prettier', '[warn] a.ts\n[warn] Code style issues found', ['api/a.ts:undefined is not formatted']],
    ['flake8', './a.py:3:1: F401 unused', ['api/a.py:3 F401 unused']],
    ['mypy', 'a.py:3: error: No  [misc]', ['api/a.py:3 error: No [misc]']],
    ['go vet', '# p\nvet: ./a.go:3:2: undefined: x', ['api/a.go:3 undefined: x']],
    ['gofmt', 'a.go\n', ['api/a.go:undefined needs formatting']],
    ['rustc', 'error[E0425]: not found\n --> a.rs:3:5\n', ['api/a.rs:3 error[E0425]: not found']],
    ['javac', '[ERROR] /w/api/a.java:[3,9] cannot find symbol', ['api/a.java:3 cannot find symbol']],
    ['no linter', 'Listening on localhost:3000 since 10:30:01', []],
  ]) {
    t.same(
      readFindings(output, place).map(({ file, line, message }) => `${file}:${line} ${message}`),
      expected,
      tool,
    );
  }
});

t.test('moving findings makes none new, and adding some makes as many', async (t) => {
  const findings = fc.array(
    fc.record({ file: fc.constantFrom('a', 'b'), line: fc.nat(9), message: fc.constantFrom('x', 'y') }),
  );
  const property = fc.property(findings, findings, fc.nat(5), (old, added, shift) => {
    const moved = old.map((each) => ({ ...each, line: each.line + shift }));
    return newFindings(old, [...added, ...moved]).length === added.length;
  });
  await t.resolves(fc.assert(property, seeded));
});

t.test("Rust's tests move from one version of a file to another, whatever braces their text holds", async (t) => {
  const rust = embeddingOf('src/lib.rs');
  const piece = fc.constantFrom(
    '"}"',
    '"\\"}"',
    'r#"\n}\n"#',
    "'}'",
    "'\\''",
    '// }\n',
    '/* } */',
    "fn f<'a>(x: &'a u8) {}",
    '{ }',
    ';',
  );
  const file = (code, tests) =>
    `fn ${code}() {}\n#[allow(unused)]\n#[cfg(test)]\nmod tests {\n${tests}\n}\nfn last() {}\n`;
  const property = fc.property(fc.array(piece), fc.array(piece), (mine, theirs) => {
    const [host, donor] = [file('host', mine.join(' ')), file('donor', theirs.join(' '))];
    const grafted = rust.graft(host, donor, ['tests']);
    return (
      grafted.startsWith('fn host() {}\n\nfn last() {}\n') &&
      rust.parts(grafted, []).tests === rust.parts(donor, []).tests
    );
  });
  await t.resolves(fc.assert(property, seeded));
});

t.test('grafting settings leaves the rest of a manifest alone', async (t) => {
  const json = embeddingOf('package.json').graft(
    '{"main":"old","scripts":{"test":"a","start":"b"}}',
    '{"main":"new","scripts":{"test":"c"}}',
    ['scripts.test'],
  );
  t.same(JSON.parse(json), { main: 'old', scripts: { test: 'c', start: 'b' } });
  t.equal(
    embeddingOf('pyproject.toml').graft('[project]\na=1\n[tool.ruff]\nb=1\n', '[project]\na=2\n[tool.ruff]\nb=2\n', []),
    '[project]\na=1\n\n[tool.ruff]\nb=2\n',
  );
});
