import { parse } from 'smol-toml';
import { quote } from '../quote.ts';
import { firstOf, parseLoosely, someHolds, type Tree } from '../tree.ts';
import type { Ecosystem } from './ecosystem.ts';

interface Pyproject {
  project: { dependencies?: unknown; 'optional-dependencies'?: Record<string, unknown> };
  'build-system': unknown;
  'dependency-groups': Record<string, unknown>;
  tool: Record<string, unknown>;
}

const TEST_GROUPS = ['test', 'tests', 'testing', 'dev'];
const REQUIREMENTS =
  /^(requirements\/(base|tests?|testing)|tests?\/requirements|requirements([_-](tests?|testing|dev))?|(tests?|dev)[_-]requirements)\.txt$/;
const TEST_FUNCTION = /\bdef test/;
const PYTEST_FILES = ['pytest.ini', 'pytest.toml', '.pytest.toml'];
const PYTEST = 'python -m pytest';
/** Exit status 5 says that it found no test. */
const PYTEST_IF_ANY = `${PYTEST} || [ $? = 5 ]`;
const PIP = 'python -m pip install --quiet --disable-pip-version-check';

/** Sandboxes have `~/.venv/bin` on their PATH, and outside the project no linter takes it for source. */
const VENV = 'python3 -m venv ~/.venv && . ~/.venv/bin/activate';

export const python: Ecosystem = {
  markers: ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements.txt', ...PYTEST_FILES, 'tox.ini'],
  manifests: /^(pyproject\.toml|setup\.(py|cfg)|.*requirements.*\.txt|(base|tests?|testing)\.txt|(uv|poetry)\.lock)$/,
  // Build backends write the version from git's tags, which no change moves.
  installed: ['~/.venv', '~/.local', '_version.py'],
  caches: ['~/.cache/pip', '~/.cache/uv'],
  async detect(project) {
    const pyproject = parseLoosely<Pyproject>(await project.read('pyproject.toml'), parse);
    const ini = `${await project.read('setup.cfg')}\n${await project.read('tox.ini')}`;
    const configured = (name: string, ...files: string[]) =>
      Boolean(pyproject.tool?.[name] ?? firstOf(project, ...files)) || ini.includes(`[${name}]`);
    const linters = Object.entries({
      ruff: configured('ruff', 'ruff.toml', '.ruff.toml') && 'ruff check --no-fix --output-format=concise .',
      flake8: configured('flake8', '.flake8') && 'flake8 .',
      mypy: configured('mypy', 'mypy.ini', '.mypy.ini') && `mypy${await mypyTarget(project, pyproject)}`,
    }).flatMap(([name, command]) => (command ? [{ name, command }] : []));
    const tested = project.paths.some((path) => /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/.test(path));
    const hasPlugin = Boolean(firstOf(project, 'manage.py')) && (await namesDjangoPlugin(project));
    const configuresPytest = Boolean(pyproject.tool?.pytest) || /^\[(tool:)?pytest\]/m.test(ini);
    const tools = ['pytest', ...(hasPlugin ? ['pytest-django'] : []), ...linters.map(({ name }) => name)];
    return {
      setup: [[VENV, ...installOf(project, pyproject), `${PIP} ${tools.join(' ')}`].join(' && ')],
      lint: linters.map(({ command }) => command),
      test: tested ? await testsOf(project, hasPlugin && configuresPytest) : [],
    };
  },
};

/** Always an editable install: tests must import the checkout, not a copy of it. */
function installOf(project: Tree, pyproject: Partial<Pyproject>): string[] {
  const extra = TEST_GROUPS.find((name) => pyproject.project?.['optional-dependencies']?.[name]);
  const group = TEST_GROUPS.find((name) => pyproject['dependency-groups']?.[name]);
  if (firstOf(project, 'uv.lock')) {
    const flags = `${extra ? ` --extra ${extra}` : ''}${group ? ` --group ${group}` : ''}`;
    // A lock file names its own index, so it is exported and installed from the index that is configured here.
    return [`${PIP} uv`, `uv export --quiet --frozen --no-hashes${flags} | uv pip install --quiet -r -`];
  }
  if (firstOf(project, 'poetry.lock') || (pyproject.tool?.poetry && !pyproject.project)) {
    const apart = 'python3 -m venv ~/.local/poetry && ~/.local/poetry/bin/pip install --quiet poetry';
    return [apart, '~/.local/poetry/bin/poetry install --no-interaction'];
  }
  const installable = pyproject.project ?? firstOf(project, 'setup.py');
  const wanted = [
    ...project.paths.filter((path) => REQUIREMENTS.test(path)).map((path) => `-r ${quote(path)}`),
    ...(group ? [`--group ${group}`] : []),
  ];
  return [
    ...(group ? [`${PIP} --upgrade pip`] : []),
    ...(wanted.length > 0 ? [`${PIP} ${wanted.join(' ')}`] : []),
    ...(installable ? [installSelf(project, pyproject, extra)] : []),
  ];
}

function installSelf(project: Tree, pyproject: Partial<Pyproject>, extra: string | undefined): string {
  // pip only warns of an extra that does not exist, and those of a setup.py cannot be read without running it.
  const editable = `${PIP} -e '.[${extra ?? 'test,tests,testing'}]'`;
  if (pyproject['build-system'] || firstOf(project, 'setup.py')) return editable;
  // An application was never meant to be built, and setuptools may not make sense of its layout.
  const { dependencies = [], 'optional-dependencies': extras = {} } = pyproject.project ?? {};
  const needs = ['pytest', dependencies, extras[extra ?? ''] ?? []].flat().map((name) => quote(String(name)));
  return `{ ${editable} || ${PIP} ${needs.join(' ')}; }`;
}

/** It may be named where set-up does not look, such as among tox's dependencies. */
function namesDjangoPlugin(project: Tree): Promise<boolean> {
  const manifests = project.paths.filter((path) => REQUIREMENTS.test(path) || python.markers.includes(path));
  return someHolds(project, manifests, /pytest[-_]django/i);
}

async function testsOf(project: Tree, pytestRunsDjango: boolean): Promise<string[]> {
  if (firstOf(project, 'manage.py') && !firstOf(project, ...PYTEST_FILES, 'conftest.py') && !pytestRunsDjango)
    return ['python manage.py test'];
  // pytest runs unittest's cases too, but does not look in a file of this name by itself.
  const lone = firstOf(project, 'tests.py', 'test.py');
  if (!lone) return [PYTEST];
  const others = project.paths.filter((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  if (!(await someHolds(project, others, TEST_FUNCTION))) return [`${PYTEST} ${lone}`];
  return (await someHolds(project, [lone], TEST_FUNCTION)) ? [`${PYTEST} ${lone}`, PYTEST_IF_ANY] : [PYTEST];
}

async function mypyTarget(project: Tree, pyproject: Partial<Pyproject>): Promise<string> {
  const settings = `${JSON.stringify(pyproject.tool?.mypy)} ${await project.read('mypy.ini')}`;
  if (/\b(files|packages)\b"?\s*[:=]/.test(settings)) return '';
  return project.paths.some((path) => path.startsWith('src/')) ? ' src' : ' .';
}
