// Verification with real package managers, test runners and a database.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { startChild } from '../support/child.ts';
import { needs } from '../support/needs.ts';
import { BUGGY, BUGGY_SH, FIX, makeRepo } from '../support/repo.ts';
import { scratch } from '../support/scratch.ts';
import { startStack } from '../support/stack.ts';

const stack = await startStack(t);
t.jobs = 3;

const installs = ({ events }) => events.filter(({ type, check }) => type === 'setup.finished' || check === 'setup');

t.test('mocha with --bail and an old failure; no sandbox of the model is ever reused', async (t) => {
  const repo = makeRepo({
    '.gitignore': 'node_modules\n',
    'package.json': { scripts: { test: 'mocha --bail' }, devDependencies: { mocha: '11.8.0' } },
    'add.js': BUGGY['add.js'],
    'test/a.js': `it('old', () => { throw new Error(); });\n`,
    'test/b.js': `it('adds', () => require('node:assert').equal(require('../add.js').add(1, 2), 3));\n`,
  });
  const run = (...steps) => stack.run({ repo: repo.path, task: 'Mend add', steps });
  const spoil = { action: 'shell', command: 'echo "process.exit(0)" > node_modules/mocha/bin/mocha.js' };
  const first = await run(spoil, FIX);
  t.has(first.verification?.functional, { proofs: ['test/b.js > adds'], oldFailures: ['test/a.js > old'] });

  const second = await run({ action: 'shell', command: 'node_modules/.bin/mocha --version' }, FIX);
  t.equal(second.status, 'succeeded', second.reason);
  t.match(second.results[0].observation, /11\.\d+/, 'the next task has an unspoilt copy');
  t.same(installs(second), [], 'and no sandbox installs again');
});

t.test('dependencies that the cache has dropped are stored again, unless they are too large', async (t) => {
  const own = await startStack(t, { env: { OPAV_CACHE_MB: '1' } });
  const ranBaseline = async (repo, bytes) => {
    const checks = { setup: `mkdir -p ~/.npm; head -c ${bytes} /dev/zero >~/.npm/package`, test: 'sh test.sh' };
    const docs = { action: 'edit', file: 'README.md', search: '', replace: '# Adding\n' };
    const { events, verification } = await own.run({ repo: repo.path, task: 'Add docs', steps: [docs], checks });
    return events.filter(({ type }) => type === 'check.finished').length > verification.commands.length;
  };
  const folder = join(own.home, 'checks');
  const archives = () => readdirSync(folder).filter((name) => readFileSync(join(folder, name)).includes('ustar'));
  const repo = makeRepo({ ...BUGGY_SH, 'package.json': {} });
  await ranBaseline(repo, 10);
  rmSync(join(folder, archives()[0]));
  await ranBaseline(repo, 10);
  t.equal(archives().length, 1);
  t.same([await ranBaseline(repo, 2 ** 20), await ranBaseline(repo, 2 ** 20)], [true, false], 'the baseline runs once');
});

t.test("yarn, with a lock file that names yarn's own registry", async (t) => {
  const [home, packageManager] = [scratch('yarn'), 'yarn@1.22.22'];
  const ask = `npm install --prefix . ${packageManager} >&2 &&
    env -i PATH="$PATH" HOME="$PWD" node_modules/.bin/yarn --no-default-rc config get registry`;
  const registry = (await startChild('sh', ['-c', ask], { cwd: home }).done).stdout.trim();
  t.match(registry, /^https:/);
  const repo = makeRepo({
    ...BUGGY,
    '.gitignore': 'node_modules\n',
    'package.json': { packageManager, scripts: { test: 'node --test' }, dependencies: { ms: '2.1.3' } },
    'yarn.lock': `# yarn lockfile v1\n\nms@2.1.3:\n  version "2.1.3"\n  resolved "${registry}/ms/-/ms-2.1.3.tgz"\n`,
  });
  const status = await stack.run({ repo: repo.path, task: 'Mend add', steps: [FIX] });
  t.equal(status.status, 'succeeded', status.reason ?? status.escalation?.summary);
  t.equal(repo.git('diff', '--name-only', `main...${status.branch}`), 'add.js');
});

t.test("what an install script generates into node_modules is the candidate's", async (t) => {
  const repo = makeRepo({
    ...BUGGY,
    '.gitignore': 'node_modules\n',
    'package.json': { scripts: { postinstall: 'cp add.js node_modules/made.js' }, dependencies: { ms: '2.1.3' } },
    'test/add.test.js': `require('node:test')('adds', () => require('node:assert').equal(require('made').add(1, 2), 3));\n`,
  });
  const status = await stack.run({ repo: repo.path, task: 'Mend add', steps: [FIX] });
  t.has(status, { status: 'succeeded', verification: { functional: { proofs: ['test/add.test.js > adds'] } } });
});

t.test('pytest with -x, a src layout and a row put in above others', needs('python3'), async (t) => {
  const repo = makeRepo({
    'pytest.ini': '[pytest]\naddopts = -x\n',
    'src/calc/__init__.py': 'def add(a, b):\n    return a - b\n',
    'tests/test_add.py': `import pytest
from calc import add

def test_old():
    assert False

@pytest.mark.parametrize("pair, total", [
    ((0, 0), 0),
])
def test_add(pair, total):
    assert add(*pair) == total
`,
  });
  const row = { action: 'edit', file: 'tests/test_add.py', search: '    ((0', replace: '    ((1, 2), 3),\n    ((0' };
  const status = await stack.run({
    repo: repo.path,
    task: 'Mend add',
    steps: [{ ...FIX, file: 'src/calc/__init__.py' }, row],
  });
  t.equal(status.status, 'succeeded', status.reason ?? status.escalation?.summary);
  t.same(status.verification.functional.proofs, ['tests/test_add.py > test_add[pair0-3]']);
});

t.test('each test command gets a fresh PostgreSQL', needs('initdb'), async (t) => {
  const repo = makeRepo({
    'add.sql': 'create function add(a int, b int) returns int return a - b;\n',
    'test.sh': `export PGHOST=localhost PGDATABASE=postgres
psql -v ON_ERROR_STOP=1 -f add.sql && [ "$(psql -Atc 'select add(1, 2)')" = 3 ]\n`,
  });
  const postgres = { run: 'initdb --no-sync /tmp/db && postgres -D /tmp/db -k /tmp', ready: 'pg_isready -h localhost' };
  const status = await stack.run({
    repo: repo.path,
    task: 'Mend add',
    steps: [{ ...FIX, file: 'add.sql' }],
    checks: { test: 'sh test.sh', services: [postgres] },
  });
  t.has(status, { status: 'succeeded', verification: { functional: { proved: true } } }, status.escalation?.summary);
});

t.test('a service that does not come up is named, with what it printed', async (t) => {
  const checks = { test: 'node --test', services: [{ run: 'echo no disk; exit 1', ready: 'false' }] };
  const status = await stack.run({ repo: makeRepo().path, task: 'Mend add', steps: [FIX], checks });
  t.match(status.escalation, { trigger: 'unverifiable', details: { reason: /never passed `false`: no disk/ } });
});
