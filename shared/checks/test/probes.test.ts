import { spawnSync } from 'node:child_process';
import t from 'tap';
import { cleanEnv } from '../../../tests/support/child.ts';
import { needs } from '../../../tests/support/needs.ts';
import { makeRepo } from '../../../tests/support/repo.ts';
import { scratch } from '../../../tests/support/scratch.ts';
import { probesIn, readCases, runnerThrew } from '../src/index.ts';

const bash = (script, cwd = undefined) =>
  spawnSync('env', ['-u', 'NODE_OPTIONS', 'bash', '-c', script], { cwd, env: cleanEnv(), encoding: 'utf8' });

function project(files) {
  const root = makeRepo(files).path;
  const probes = probesIn(scratch('probes'), root);
  bash(probes.install);
  return async (command, only = undefined) => {
    const { status } = bash(probes.around(command, only), root);
    const collected = bash(probes.collect, root).stdout;
    const cases = await readCases(collected, { root, redact: (text) => text });
    return {
      status,
      cases: cases?.map(({ id, status }) => `${status} ${id}`),
      ...(runnerThrew(collected) && { threw: true }),
    };
  };
}

t.test('node:test: a red suite does not keep the next from running, but a crash does', async (t) => {
  const run = project({
    'red.js': `require('node:test')('red', () => { throw new Error(); });`,
    'green.js': `require('node:test')('green', () => {});`,
  });
  t.same(await run('node --test red.js && node red.js && node green.js'), {
    status: 0,
    cases: ['failed red.js > red', 'failed red.js > red (2)', 'passed green.js > green'],
  });
  t.same(await run('node missing.js && node green.js'), { status: 1, cases: undefined });
});

t.test('node:test: a test that is expected to fail, or skipped with no reason, has not passed', async (t) => {
  const run = project({
    'a.js': `const test = require('node:test');
      test('expected', { expectFailure: true }, () => { throw new Error(); });
      test('unexpected', { expectFailure: true }, () => {});
      test('blank', (t) => t.skip(''));
      test('plain', { skip: false, expectFailure: false }, () => {});`,
  });
  t.same((await run('node --test a.js')).cases, [
    'skipped a.js > expected',
    'failed a.js > unexpected',
    'skipped a.js > blank',
    'passed a.js > plain',
  ]);
});

t.test("npm's scripts still have Node use the proxy", async (t) => {
  const run = project({ 'package.json': { scripts: { test: '[ "$NODE_USE_ENV_PROXY" = 1 ]' } } });
  t.has(await run('NODE_USE_ENV_PROXY=1 npm test'), { status: 0 });
  t.has(await run('NODE_USE_ENV_PROXY=0 npm test'), { status: 1 });
});

t.test('an old failure does not excuse a crash', async (t) => {
  const run = project({
    'node_modules/tape/index.js': '',
    'a.js': `require('tape'); process.stdout.write('# old\\nnot ok 1\\n'); if (process.argv[2]) throw new Error();`,
  });
  t.same(await run('node a.js'), { status: 0, cases: ['failed old'] });
  t.same(await run('node a.js crash'), { status: 1, cases: ['failed old'], threw: true });
});

t.test('Jest reports when a toolkit calls it as a library', async (t) => {
  const run = project({
    'node_modules/jest/build/jest.js': `exports.run = (args) => {
      const assertionResults = [{ fullName: 'adds', title: 'adds', ancestorTitles: [], status: 'passed' }];
      const testResults = [{ name: process.cwd() + '/' + args[0], status: 'passed', assertionResults }];
      const file = args.find((arg) => arg.startsWith('--outputFile=')).split('=')[1];
      require('fs').writeFileSync(file, JSON.stringify({ testResults }));
    };`,
    'toolkit.js': `require('jest/build/jest.js').run(['a.test.js']);`,
  });
  t.same(await run('node toolkit.js'), { status: 0, cases: ['passed a.test.js > adds'] });
});

t.test('unittest: --failfast is undone, and src/ wins over an installed copy', needs('python3'), async (t) => {
  const run = project({
    'src/pkg/__init__.py': 'where = "src"\n',
    'installed/pkg/__init__.py': 'where = "installed"\n',
    'test_a.py': `import unittest, pkg
class T(unittest.TestCase):
    def test_1(self): self.fail()
    def test_2(self): self.assertEqual(pkg.where, "src")
`,
  });
  t.same(await run('PYTHONPATH=$PYTHONPATH:installed python3 -m unittest --failfast'), {
    status: 0,
    cases: ['failed test_a.T.test_1', 'passed test_a.T.test_2'],
  });
});

t.test('unittest: an unexpected success is a failure', needs('python3'), async (t) => {
  const run = project({
    'test_a.py': `import unittest
class T(unittest.TestCase):
    @unittest.expectedFailure
    def test_1(self): pass
`,
  });
  t.same(await run('python3 -m unittest'), { status: 0, cases: ['failed test_a.T.test_1'] });
});

t.test('go test: -failfast is undone, and a second look runs one test', needs('go'), async (t) => {
  const run = project({
    'go.mod': 'module m\n',
    'a_test.go': 'package m\nimport "testing"\nfunc TestA(t *testing.T) { t.Fail() }\nfunc TestB(t *testing.T) {}\n',
  });
  t.same(await run('go test -vet=off -failfast'), { status: 0, cases: ['failed m > TestA', 'passed m > TestB'] });
  t.same((await run('go test -vet=off', [{ file: 'm', name: 'TestB/row' }])).cases, ['passed m > TestB']);
});

t.test('cargo test: a red target does not keep the next from running', needs('cargo'), async (t) => {
  const run = project({
    'Cargo.toml': '[package]\nname = "c"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
    'src/lib.rs': '#[test]\nfn red() { panic!() }\n',
    'tests/more.rs': '#[test]\nfn green() {}\n',
  });
  t.same(await run('cargo test -q'), {
    status: 0,
    cases: ['passed more (tests/more.rs) > green', 'failed c (src/lib.rs) > red'],
  });
});

t.test('cargo test: what a test prints does not hide its result', needs('cargo'), async (t) => {
  const run = project({
    'Cargo.toml': '[package]\nname = "c"\nversion = "0.1.0"\n',
    'src/lib.rs': '#[test]\nfn loud() { println!("hello") }\n',
  });
  t.same((await run('cargo test --lib -- --test-threads=1 --no-capture')).cases, ['passed c (src/lib.rs) > loud']);
});
