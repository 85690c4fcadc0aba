import t from 'tap';
import { concerns, resolveChecks } from '../src/index.ts';

const tree = (files) => ({
  paths: Object.keys(files),
  read: async (path) => (typeof files[path] === 'object' ? JSON.stringify(files[path]) : files[path]),
});

async function commands(files, given = undefined) {
  const { setup, lint, test } = await resolveChecks(given, tree(files));
  const text = (checks) => checks.map(({ run, dir }) => (dir ? `${dir}: ${run}` : run)).join('\n');
  return { setup: text(setup), lint: text(lint), test: text(test) };
}

const MOCHA = { scripts: { test: 'mocha' }, devDependencies: { mocha: '11' } };
const NOTHING = /^$/;
const NODE_TEST = "import test from 'node:test';";
const PY_TEST = 'def test_a(): pass';
const DJANGO = { 'manage.py': '', 'pyproject.toml': '[tool.pytest.ini_options]', 'app/test_a.py': PY_TEST };
const TYPED = { devDependencies: { typescript: '5' } };
const VITE = {
  'package.json': TYPED,
  'tsconfig.json': '{ "files": [], // none\n"references": [{ "path": "./tsconfig.app.json" }, { "path": "./api" }] }',
  'tsconfig.app.json': '{}',
  'api/tsconfig.json': '{}',
};

t.test('detection', async (t) => {
  for (const [name, files, expected] of [
    ['nothing', { 'a.txt': '' }, { setup: NOTHING, lint: NOTHING, test: NOTHING }],
    [
      'no dependencies',
      { 'package.json': { scripts: { test: 'sh test.sh' } } },
      { setup: NOTHING, test: /^npm test$/ },
    ],
    ['a byte order mark', { 'package.json': `\uFEFF${JSON.stringify(MOCHA)}` }, { test: /^npm test$/ }],
    ['a broken manifest', { 'package.json': '{' }, { setup: NOTHING, test: NOTHING }],
    [
      'an application that cannot be built',
      { 'pyproject.toml': '[project]\ndependencies = ["six>=1"]' },
      { setup: /-e .* \|\| .* 'six>=1'; }/ },
    ],
    ['no lock file', { 'package.json': MOCHA }, { setup: /^npm install --no-package-lock/ }],
    ['npm', { 'package.json': MOCHA, 'package-lock.json': '' }, { setup: /^npm ci \|\| npm ci --ignore-scripts$/ }],
    [
      'a set-up that builds',
      { 'package.json': { ...MOCHA, scripts: { prepare: 'tsc' } }, 'package-lock.json': '' },
      { setup: /-d node_modules .* npm install --no-save \|\| npm ci/ },
    ],
    [
      'pnpm',
      { 'package.json': { ...MOCHA, packageManager: 'pnpm@10.1.0+sha512.ab' }, 'pnpm-lock.yaml': '' },
      { setup: /pnpm@10.1.0 && .pnpm install --frozen-lockfile /, test: /^pnpm test$/ },
    ],
    [
      'yarn with nothing to install',
      { 'package.json': { scripts: { test: 'node --test' } }, 'yarn.lock': '' },
      { setup: /^. command -v yarn .*npm install --global [^&]*$/, test: /^yarn test$/ },
    ],
    [
      'yarn',
      { 'package.json': MOCHA, 'yarn.lock': '' },
      { setup: /yarn install --frozen-lockfile /, test: /^yarn test$/ },
    ],
    [
      "npm init's placeholder",
      { 'package.json': { scripts: { test: 'echo "Error: no test specified" && exit 1' } } },
      { test: NOTHING },
    ],
    ['a runner with no script', { 'package.json': { devDependencies: { vitest: '3' } } }, { test: /vitest run$/ }],
    [
      'a linter before the tests',
      { 'package.json': { scripts: { test: 'xo && ava' } } },
      { lint: /xo$/, test: /-c ava$/ },
    ],
    [
      'linters by their settings',
      {
        'package.json': { devDependencies: { '@biomejs/biome': '2', typescript: '5' } },
        'biome.json': '',
        'tsconfig.json': '',
      },
      { lint: /biome lint.*\n.*tsc --noEmit$/ },
    ],
    [
      'a tsconfig that only refers to others',
      VITE,
      { lint: /^.* tsc --noEmit -p tsconfig.app.json\n.* -p api\/tsconfig.json$/ },
    ],
    [
      'the same with Vue',
      { ...VITE, 'package.json': { devDependencies: { typescript: '5', 'vue-tsc': '2' } } },
      { lint: / vue-tsc --noEmit -p/ },
    ],
    [
      'a project that needs another built',
      { ...VITE, 'api/tsconfig.json': { references: [{ path: '../lib' }] } },
      { lint: /^.*app.json$/ },
    ],
    [
      'a tsconfig with sources of its own',
      { ...VITE, 'tsconfig.json': { files: [], include: ['src'] } },
      { lint: /^.* tsc --noEmit$/ },
    ],
    [
      'a compiler behind a linter',
      { 'package.json': { scripts: { lint: 'eslint . && tsc --noEmit' } } },
      { lint: /^npm run lint\n.* tsc --noEmit$/ },
    ],
    [
      'a compiler before a linter',
      { 'package.json': { scripts: { lint: 'tsc && eslint .' } } },
      { lint: /^npm run lint$/ },
    ],
    [
      'a compiler behind a generator',
      { 'package.json': { scripts: { lint: 'node gen.js && tsc' } } },
      { lint: /^npm run lint$/ },
    ],
    ['node:test in TypeScript', { 'package.json': {}, 'a.test.ts': NODE_TEST }, { test: /^node --test$/ }],
    ["another runner's TypeScript", { 'package.json': {}, 'a.test.ts': "import 'bun:test';" }, { test: NOTHING }],
    [
      'TypeScript tests of a project below',
      { 'package.json': {}, 'web/package.json': { scripts: { test: 'tsx --test' } }, 'web/a.test.ts': NODE_TEST },
      { test: /^web: npm test$/ },
    ],
    ['tests with no manifest', { 'a.js': '', 'a.test.js': '' }, { setup: NOTHING, test: /^node --test$/ }],
    [
      'pip',
      { 'pyproject.toml': '[project.optional-dependencies]\ntests = []\n[tool.ruff]', 'tests/test_a.py': '' },
      { setup: /-e '.\[tests\]'/, lint: /^ruff check --no-fix/, test: /pytest$/ },
    ],
    [
      'requirements',
      { 'requirements.txt': '', 'setup.cfg': '[flake8]\n[mypy]', 'tests.py': '' },
      { setup: /-r requirements.txt/, lint: /^flake8.*\nmypy/, test: /pytest tests.py$/ },
    ],
    [
      'test.py beside a suite',
      { 'test.py': PY_TEST, 'tests/test_a.py': PY_TEST },
      { test: /pytest test.py\n.*pytest \|\| \[ \$\? = 5 \]$/ },
    ],
    ['a script named test.py', { 'test.py': 'print(1)', 'tests/test_a.py': PY_TEST }, { test: /^python -m pytest$/ }],
    ['tests.py beside its settings', { 'tests.py': PY_TEST, 'test_settings.py': '' }, { test: /^.*pytest tests.py$/ }],
    ['Django with pytest', { ...DJANGO, 'requirements.txt': 'pytest-django' }, { test: /^python -m pytest$/ }],
    [
      "the plugin among tox's dependencies",
      { ...DJANGO, 'tox.ini': 'deps = pytest-django' },
      { setup: /pytest pytest-django$/, test: /^python -m pytest$/ },
    ],
    ['Django without its pytest plugin', DJANGO, { test: /^python manage.py test$/ }],
    ['Django with a pytest.toml', { ...DJANGO, 'pytest.toml': '' }, { test: /^python -m pytest$/ }],
    ['a pytest.toml below the root', { 'api/pytest.toml': '', 'api/test_a.py': PY_TEST }, { test: /^api: python/ }],
    ['uv', { 'pyproject.toml': '[project]', 'uv.lock': '' }, { setup: /uv export/ }],
    ['poetry', { 'pyproject.toml': '[tool.poetry]' }, { setup: /poetry install/ }],
    ['Go', { 'go.mod': '', 'a_test.go': '' }, { setup: /^go mod download$/, lint: /go vet/, test: /^go test/ }],
    ['Rust', { 'Cargo.toml': '' }, { lint: /^cargo check/, test: /^cargo test/ }],
    ['Maven', { 'pom.xml': '', 'src/test/java/A.java': '' }, { lint: /compile$/, test: /^mvn .* test$/ }],
    [
      'workspaces',
      { 'package.json': { workspaces: ['a'] }, 'a/package.json': MOCHA },
      { setup: /^npm install[^\n]*$/, test: /^npm test --workspaces[^\n]*$/ },
    ],
    [
      'a root with only tooling',
      { 'package.json': { devDependencies: { husky: '9' } }, 'api/Cargo.toml': '' },
      { setup: /^api: cargo fetch$/, test: /^api: cargo test/ },
    ],
    [
      'projects below the root',
      { 'web/package.json': MOCHA, 'api/Cargo.toml': '', 'examples/x/package.json': MOCHA },
      { test: /^web: npm test\napi: cargo test --workspace$/ },
    ],
  ]) {
    t.match(await commands(files), expected, name);
  }
});

t.test('each check comes from the task, else .opav.json, else detection', async (t) => {
  const stored = { lint: 'stored lint', test: 'stored test' };
  for (const config of [
    stored,
    { checks: stored },
    `\uFEFF${JSON.stringify(stored, null, 1).replaceAll('\n', '\r\n')}`,
  ]) {
    const found = await commands(
      { 'package.json': MOCHA, '.opav.json': config },
      { test: [{ run: 'given', dir: './api/' }] },
    );
    t.match(found, { setup: /^npm install/, lint: /^stored lint$/, test: /^api: given$/ });
  }
  t.match(
    await commands({ 'package.json': MOCHA }, { setup: [] }),
    { setup: NOTHING },
    'an empty list turns a check off',
  );
});

t.test("dependencies that hold the project's own code are not taken from the cache as they are", async (t) => {
  const local = (range) => ({ dependencies: { shared: range } });
  for (const [name, manifest, lock, kept, setsUpEachTree] of [
    ['a folder that yarn copies', local('file:./shared'), 'yarn.lock', false, false],
    ['a folder that npm links', local('file:./shared'), 'package-lock.json', true, false],
    ['an archive, which is a manifest', local('file:./shared.tgz'), 'yarn.lock', true, false],
    ['a generator', { ...MOCHA, scripts: { postinstall: 'node gen.js' } }, 'yarn.lock', true, true],
    ['one under an old name', { ...MOCHA, scripts: { prepublish: 'node gen.js' } }, 'yarn.lock', true, true],
    ["git's hooks", { ...MOCHA, scripts: { prepare: 'husky' } }, 'yarn.lock', true, false],
  ]) {
    const checks = await resolveChecks(undefined, tree({ 'package.json': manifest, [lock]: '' }));
    t.same([checks.reusable.includes('node_modules'), checks.setsUpEachTree], [kept, setsUpEachTree], name);
  }
});

t.test('bad checks get one line with the cause', async (t) => {
  await t.rejects(commands({ '.opav.json': { tset: 'a' } }), { name: 'OpavError', message: /unknown field "tset"/ });
  await t.rejects(commands({ '.opav.json': '{\n"test": ' }), {
    name: 'OpavError',
    message: /^.*\.opav\.json.*line 2.*$/,
  });
  await t.rejects(commands({}, { test: [{ run: 'a', dir: 'a/../..' }] }), { message: /outside the repository/ });
});

t.test('paths choose checks', async (t) => {
  for (const [paths, chosen] of [
    [undefined, true],
    [['api'], true],
    [['./api/'], true],
    [[' api '], true],
    [['**/*.js'], true],
    [['.'], true],
    [['ap'], false],
    [['web/**'], false],
  ]) {
    t.equal(concerns({ run: 'a', paths }, ['api/.config/a b.js']), chosen, String(paths));
  }
});
