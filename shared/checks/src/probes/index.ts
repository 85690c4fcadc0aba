import { quote } from '../quote.ts';
import type { TestCase } from '../reports/case.ts';
import { NODE_PRELOAD, NODE_REPORTER } from './node.ts';
import { PYTHON_SITE } from './python.ts';

/**
 * Puts back what a script's own NODE_OPTIONS replaced. With several reporters, Node wants a destination for each.
 * npm has its own proxy client, so it is spared loading Node's, which is a quarter of its start.
 */
const NODE = `#!/bin/bash
[[ $NODE_OPTIONS = *"$OPAV_NODE_OPTIONS"* ]] || export NODE_OPTIONS="$NODE_OPTIONS $OPAV_NODE_OPTIONS"
[[ $1 -ef \${1%/*}/../lib/node_modules/npm/bin/npm-cli.js ]] && export OPAV_ENV_PROXY=$NODE_USE_ENV_PROXY NODE_USE_ENV_PROXY=
for arg; do
  [[ $arg = --test-reporter* && $* != *--test-reporter-destination* ]] && args+=(--test-reporter-destination=stdout)
  args+=("$arg")
done
exec "$(PATH=\${PATH//"\${0%/*}:"/} command -v node || echo /bin/node)" "\${args[@]}"
`;

const GO = `#!/bin/bash
PATH=\${PATH//"\${0%/*}:"/}
[[ $1 = test && $OPAV_REPORTS ]] || exec go "$@"
shift
for arg; do [[ $arg =~ ^--?failfast ]] || args+=("$arg"); done
[[ $OPAV_ONLY_NAMES ]] && args+=("-run=^($OPAV_ONLY_NAMES)$")
OPAV_REPORTS= go test -json -count=1 "\${args[@]}" | tee "$OPAV_REPORTS/$$.go"
status=\${PIPESTATUS[0]}
grep -q '"Action":"fail"' "$OPAV_REPORTS/$$.go" || exit "$status"
`;

const CARGO = `#!/bin/bash
PATH=\${PATH//"\${0%/*}:"/}
[[ $1 = test && $OPAV_REPORTS ]] || exec cargo "$@"
shift
for arg; do [[ $arg =~ ^(-q|--quiet|--no-fail-fast|--no-?capture)$ ]] || args+=("$arg"); done
OPAV_REPORTS= cargo test --no-fail-fast "\${args[@]}" 2>&1 | tee "$OPAV_REPORTS/$$.cargo"
status=\${PIPESTATUS[0]}
# A test that aborts its process takes the rest of its target down, and no line says so.
grep -q "didn't exit successfully.*signal" "$OPAV_REPORTS/$$.cargo" && exit "$status"
grep -q '^test .* FAILED$' "$OPAV_REPORTS/$$.cargo" || exit "$status"
`;

/** Sourced before a test command. With a `src/` layout, Python would otherwise prefer an installed copy. */
const ENVIRONMENT = `
probes=\${BASH_SOURCE%/*}
export OPAV_REPORTS=$probes/reports
export OPAV_NODE_OPTIONS="--require $probes/preload.cjs --test-reporter=spec --test-reporter-destination=stdout"
OPAV_NODE_OPTIONS+=" --test-reporter=$probes/reporter.mjs --test-reporter-destination=stdout"
export NODE_OPTIONS="$NODE_OPTIONS $OPAV_NODE_OPTIONS"
compgen -G 'src/*/__init__.py' >/dev/null && PYTHONPATH=$PWD/src\${PYTHONPATH:+:$PYTHONPATH}
export PYTHONPATH=$probes/python\${PYTHONPATH:+:$PYTHONPATH}
export PYTEST_ADDOPTS="--junitxml=$OPAV_REPORTS/pytest.xml -o junit_family=xunit1 --maxfail=0 --continue-on-collection-errors"
export MAVEN_OPTS="$MAVEN_OPTS -Dmaven.test.failure.ignore=true"
export npm_config_bail=false
PATH=$probes/bin:$PATH
`;

/** Prints each report as name, NUL, content, NUL, and removes it. */
const COLLECT = `
show() { printf '%s\\0' "$1"; tr -d '\\0' <"$1"; printf '\\0'; rm "$1"; }
for report in "\${BASH_SOURCE%/*}"/reports/*; do [[ -f $report ]] && show "$report"; done
compgen -G 'pom.xml' >/dev/null || compgen -G 'build.gradle*' >/dev/null || exit 0
git ls-files -z --others -- '*/surefire-reports/TEST-*.xml' '*/test-results/*/TEST-*.xml' |
  while IFS= read -r -d '' report; do show "$report"; done
`;

const FILES = {
  'preload.cjs': NODE_PRELOAD,
  'reporter.mjs': NODE_REPORTER,
  'python/sitecustomize.py': PYTHON_SITE,
  'bin/node': NODE,
  'bin/go': GO,
  'bin/cargo': CARGO,
  environment: ENVIRONMENT,
  collect: COLLECT,
};

/** Shell text that gets a report out of whatever test runner a command starts. */
export interface Probes {
  /** A script to run once. */
  install: string;
  /** The command with the probes in place. With `only`, a runner that can will leave other files or tests out. */
  around(command: string, only?: readonly TestCase[]): string;
  /** A command, for the test's folder, that prints what `readCases` takes. */
  collect: string;
}

/** Past this, the list would not fit in a variable, and would save little. */
const MOST_NARROWED = 100;

function narrowing(only: readonly TestCase[], root: string): string {
  const files = new Set(only.map(({ file }) => file ?? ''));
  const names = new Set(only.map(({ name }) => /^\w*/.exec(name)?.[0]));
  if (only.length === 0 || files.has('') || files.size > MOST_NARROWED) return '';
  const listed = names.size > MOST_NARROWED ? '' : [...names].join('|');
  return `export OPAV_ROOT=${root} OPAV_ONLY_FILES=${quote([...files].join('\n'))} OPAV_ONLY_NAMES=${quote(listed)}; `;
}

/** Both are absolute paths with no character that needs quoting, and `dir` is outside the repository at `root`. */
export function probesIn(dir: string, root: string): Probes {
  const writes = Object.entries(FILES).map(([name, text]) => `printf %s ${quote(text)} >${dir}/${name}`);
  return {
    install: [`mkdir -p ${dir}/{bin,python,reports}`, ...writes, `chmod +x ${dir}/bin/*`].join('\n'),
    around: (command, only = []) =>
      `. ${dir}/environment; ${narrowing(only, root)}${command.replace(/\bPYTHONPATH=/g, `$&${dir}/python:`)}`,
    collect: `. ${dir}/collect`,
  };
}
