import { posix } from 'node:path';
import { isWithin } from '@opav/sandbox';
import { INSTALL_SCRIPTS } from '../embedded/package-json.ts';
import { quote } from '../quote.ts';
import { firstOf, parseLoosely, someHolds, type Tree } from '../tree.ts';
import type { Detected, Ecosystem } from './ecosystem.ts';

interface PackageJson {
  scripts: Record<string, string>;
  dependencies: Record<string, string>;
  devDependencies: Record<string, string>;
  optionalDependencies: Record<string, string>;
  workspaces: unknown;
  packageManager: string;
}

type Manifest = Partial<PackageJson>;

const RUNNERS = { vitest: 'vitest run', jest: 'jest', mocha: 'mocha', tap: 'tap', ava: 'ava' };
/** npm reads yarn's list of workspaces too. */
const EVERY_WORKSPACE = { npm: 'npm test --workspaces --if-present', pnpm: 'pnpm --recursive --if-present run test' };
const TYPE_SCRIPTS = ['typecheck', 'type-check', 'check-types', 'check:types'];
const LOCAL_FOLDER = /^(file:|\.\.?\/)(?!.*\.tgz$)/;
/** Scripts that do the same on every tree with the same manifests. */
const SAME_EACH_TIME = /^(husky( install)?|patch-package)?$/;
const COMPILER = /^(npx )?(vue-)?tsc( |$)/;
const LINTER =
  /^(npx )?(eslint|xo|standard|semistandard|prettier|biome|jshint|oxlint|tslint|(npm run|pnpm( run)?|yarn( run)?) (-s )?lint\S*)( |$)/;

export const node: Ecosystem = {
  markers: ['package.json'],
  manifests:
    /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|\.(npm|yarn)rc.*|.*\.(patch|tgz))$/,
  installed: ['node_modules', '~/.local'],
  caches: ['~/.npm'],
  async detect(project) {
    const manifest = parseLoosely<PackageJson>(await project.read('package.json'), JSON.parse);
    const client = clientOf(project, manifest);
    const tests = await testsOf(project, manifest, client);
    return {
      setup: await installOf(project, manifest, client),
      lint: [...new Set([...(await lintOf(project, manifest, client)), ...tests.lint])],
      test: tests.test,
      // npm links such a folder.
      copiesSource: client !== 'npm' && Object.values(needsOf(manifest)).some((range) => LOCAL_FOLDER.test(range)),
      runsSource: INSTALL_SCRIPTS.some((name) => !SAME_EACH_TIME.test(manifest.scripts?.[name] ?? '')),
    };
  },
};

function clientOf(project: Tree, { packageManager }: Manifest) {
  const named = /^(npm|pnpm|yarn)@/.exec(packageManager ?? '')?.[1];
  if (named) return named;
  if (firstOf(project, 'pnpm-lock.yaml', 'pnpm-workspace.yaml')) return 'pnpm';
  return firstOf(project, 'package-lock.json', 'yarn.lock') === 'yarn.lock' ? 'yarn' : 'npm';
}

const needsOf = (manifest: Manifest) => ({
  ...manifest.dependencies,
  ...manifest.devDependencies,
  ...manifest.optionalDependencies,
});

async function installOf(project: Tree, manifest: Manifest, client: string): Promise<string[]> {
  const needsNothing = Object.keys(needsOf(manifest)).length === 0 && !hasWorkspaces(project, manifest);
  if (client === 'npm') return needsNothing ? [] : [npmInstall(project, manifest)];
  const version = /@(\d[\w.-]*)/.exec(manifest.packageManager ?? '')?.[1];
  const berry = client === 'yarn' && version !== undefined && !version.startsWith('1.');
  const spec = `${berry ? '@yarnpkg/cli-dist' : client}${version ? `@${version}` : ''}`;
  const fetch = `npm install --global --prefix ~/.local ${quote(spec)}`;
  const anyVersion = `{ command -v ${client} >/dev/null || ${fetch}; }`;
  if (needsNothing && !version) return [anyVersion];
  const locked = firstOf(project, client === 'pnpm' ? 'pnpm-lock.yaml' : 'yarn.lock');
  const flag = berry ? '' : locked ? ' --frozen-lockfile' : ' --no-lockfile';
  const namesHosts = client === 'yarn' && (await project.read('yarn.lock'))?.includes('resolved "https://');
  const redirect = namesHosts ? REDIRECT_LOCK : '';
  const install = `${client} install${flag}`;
  return [`${version ? fetch : anyVersion} && (${redirect}${berry ? install : orWithoutScripts(install)})`];
}

/** Where a client with no settings fetches from. */
const registryOf = (client: string) => `$(cd /; env -i PATH="$PATH" HOME="$(mktemp -d)" ${client} config get registry)`;

/** Yarn 1 fetches from the hosts in its lock file, so for the install the public ones become the registry in use here. */
const REDIRECT_LOCK = [
  `at=$(npm config get registry) a=${registryOf('yarn --no-default-rc')} b=${registryOf('npm --globalconfig=/dev/null')}`,
  `trap 'mv yarn.lock.bak yarn.lock' EXIT`,
  `sed -i.bak -E "s#(resolved .)(\${a%/}|\${b%/})/#\\1\${at%/}/#" yarn.lock; `,
].join('; ');

/** Many a package's install script downloads a browser or a binary, which the gate refuses and the tests do not need. */
const orWithoutScripts = (install: string) => `${install} || ${install} --ignore-scripts`;

function npmInstall(project: Tree, { scripts = {} }: Manifest): string {
  if (!firstOf(project, 'package-lock.json', 'npm-shrinkwrap.json')) {
    // Old ranges may by now resolve to versions whose peers conflict.
    return `npm install --no-package-lock || ${orWithoutScripts('npm install --no-package-lock --legacy-peer-deps')}`;
  }
  // A set-up that builds runs on every tree, and `npm ci` would throw the cached packages away.
  const builds = INSTALL_SCRIPTS.some((name) => scripts[name]);
  return `${builds ? '[ -d node_modules ] && npm install --no-save || ' : ''}${orWithoutScripts('npm ci')}`;
}

const tool = (command: string, client: string) =>
  client === 'npm' ? `npx --no-install ${command}` : `${client} ${command}`;

async function lintOf(project: Tree, manifest: Manifest, client: string): Promise<string[]> {
  const scripts = manifest.scripts ?? {};
  const uses = (name: string, config: RegExp) => has(manifest, name) && project.paths.some((path) => config.test(path));
  const linters = [
    uses('eslint', /^(eslint\.config\.|\.eslintrc)/) && tool('eslint .', client),
    uses('@biomejs/biome', /^biome\.jsonc?$/) && tool('biome lint --max-diagnostics=none', client),
  ];
  const types = TYPE_SCRIPTS.find((name) => scripts[name]);
  const compiles = !types && !/\btsc\b/.test(scripts.lint ?? '') && uses('typescript', /^tsconfig\.json$/);
  const compilers = compiles ? await compilersOf(project, manifest) : [];
  return [
    ...(scripts.lint ? [`${client} run lint`, ...compilersBehind(scripts.lint, client)] : linters),
    ...(types ? [`${client} run ${types}`] : compilers.map((command) => tool(command, client))),
  ].filter((command) => command !== false);
}

/** In `eslint . && tsc`, one old finding would keep the compiler from starting, so it also runs by itself. */
function compilersBehind(script: string, client: string): string[] {
  const steps = script.split('&&').map((step) => step.trim());
  const compilers = steps.filter((step) => COMPILER.test(step));
  // Any other step may make something that the compiler needs.
  const before = steps.slice(
    0,
    steps.findLastIndex((step) => COMPILER.test(step)),
  );
  if (/[;|()]/.test(script) || !before.every((step) => LINTER.test(step) || COMPILER.test(step))) return [];
  return compilers.filter((step) => step !== steps[0]).map((step) => tool(step.replace(/^npx /, ''), client));
}

/** A tsconfig.json may only refer to others, as Vite's does, and then `tsc` by itself checks nothing. */
async function compilersOf(project: Tree, manifest: Manifest): Promise<string[]> {
  const root = (await project.read('tsconfig.json')) ?? '';
  if (!/"files"\s*:\s*\[\s*\]/.test(root) || /"include"\s*:\s*\[\s*[^\s\]]/.test(root)) return ['tsc --noEmit'];
  const compiler = has(manifest, 'vue-tsc') ? 'vue-tsc' : 'tsc';
  const commands = referencesIn(root).map(async (path) => {
    const config = posix.join(path, path.endsWith('.json') ? '' : 'tsconfig.json');
    const text = await project.read(config);
    // One that refers to others needs them built, or each new import from them would be a finding.
    return text === undefined || referencesIn(text).length > 0 ? [] : [`${compiler} --noEmit -p ${quote(config)}`];
  });
  return (await Promise.all(commands)).flat();
}

const referencesIn = (tsconfig: string) =>
  [...tsconfig.matchAll(/^[ \t]*\/\/.*|"path"\s*:\s*"([^"]+)"/gm)].flatMap(([, path]) => path ?? []);

async function testsOf(project: Tree, manifest: Manifest, client: string): Promise<Pick<Detected, 'test' | 'lint'>> {
  const script = manifest.scripts?.test;
  if (typeof script === 'string' && !script.includes('no test specified')) {
    return splitOffLint([manifest.scripts?.pretest, script].filter(Boolean).join(' && '), client);
  }
  const runner = Object.entries(RUNNERS).find(([name]) => has(manifest, name))?.[1];
  if (runner) return { test: [tool(runner, client)], lint: [] };
  if (hasWorkspaces(project, manifest))
    return { test: [EVERY_WORKSPACE[client === 'pnpm' ? client : 'npm']], lint: [] };
  return { test: (await hasBuiltInTests(project)) ? ['node --test'] : [], lint: [] };
}

/** Node runs TypeScript too, but such a file is as often meant for another runner, or for a project further down. */
async function hasBuiltInTests(project: Tree): Promise<boolean> {
  const tests = project.paths.filter((path) => /(^test\/.*|(^|[./_-])test)\.[cm]?[jt]s$/.test(path));
  if (tests.some((path) => path.endsWith('js'))) return true;
  const below = project.paths.filter((path) => path.endsWith('/package.json')).map(posix.dirname);
  const own = tests.filter((path) => !below.some((dir) => isWithin(path, dir)));
  return someHolds(project, own, /['"]node:test['"]/);
}

/** In `eslint . && mocha`, one old lint finding would keep every test from running. */
function splitOffLint(script: string, client: string) {
  const steps = script.split(' && ').map((step) => step.trim());
  const lint = steps.filter((step) => LINTER.test(step));
  const rest = steps.filter((step) => !LINTER.test(step));
  if (lint.length === 0 || /[;|()]|\bcd /.test(script)) return { test: [`${client} test`], lint: [] };
  const withTools = (command: string) => `npx --no-install -c ${quote(command)}`;
  return {
    test: rest.length > 0 ? [withTools(rest.join(' && '))] : [],
    lint: lint.map((step) => (/^(npm|pnpm|yarn|npx) /.test(step) ? step : withTools(step))),
  };
}

const hasWorkspaces = (project: Tree, { workspaces }: Manifest) =>
  Boolean(workspaces ?? firstOf(project, 'pnpm-workspace.yaml'));

const has = (manifest: Manifest, name: string) => name in { ...manifest.dependencies, ...manifest.devDependencies };
