import { posix } from 'node:path';
import { embeddingOf, isSettingsFile, isSetupInput } from '@opav/checks';
import type { LoadedChange } from '@opav/repo';
import { isDocsPath, isTestPath, textOf } from '@opav/rules';
import { lostAssertions } from './assertions.ts';
import { addedDependencies, changesOnlyDependencies } from './dependencies.ts';

/** The part of one file's change that belongs to the checks. */
export interface CheckChange {
  change: LoadedChange;
  holds: 'tests' | 'settings' | 'dependencies';
  /** The parts that changed, if the file holds other things too. */
  parts?: string[];
}

/** A diff, sorted into what checks the code and what is checked. */
export interface Anatomy {
  checks: CheckChange[];
  scope: 'none' | 'docs, tests or dependencies' | 'code';
  /** Changes to settings and assertions, a line each. */
  edits: string[];
}

const RUN_FILE = /(?:\b(?:node|tsx|(?:ba)?sh|python[\d.]*)\s+(?:-\S+\s+)*|(?:^|[\s;&])(?=\.\/))([\w@./-]+)/g;
const CHECKER = /test|spec|check|lint|verify/i;

/**
 * @param commands The checks' commands, with the base's scripts that they run.
 * @param proof The model's. A new file that it names is a test, wherever it lies.
 */
export async function dissect(
  changes: readonly LoadedChange[],
  commands: readonly string[],
  proof = '',
): Promise<Anatomy> {
  const named = commands.flatMap((command) => [...command.matchAll(RUN_FILE)].map(([, path = '']) => path));
  const scripts = new Set([...named, ...proof.split(/[\s'":]+/)].map(posix.normalize));
  const makes = commands.some((command) => /\bmake\b/.test(command));
  const sorted = changes.flatMap((change) => sort(change, { commands, scripts, makes }) ?? []);
  const tests = sorted.filter(({ holds }) => holds === 'tests');
  const texts = tests.map(({ change }) => ({
    path: change.path,
    before: testsIn(change, 'before'),
    after: testsIn(change, 'after'),
  }));
  const harmless = await Promise.all(changes.map((change) => needsNoProof(change, tests)));

  // A test that imports a new package would fail on the base for that reason alone.
  const imported = (name: string) =>
    texts.some(({ after }) => after.includes(name) || after.includes(name.replaceAll('-', '_')));
  const needsPackages = (await addedDependencies(changes)).some(imported);
  const manifests = needsPackages ? changes.filter(({ path }) => isSetupInput(path)) : [];
  const isBound = boundToCode(changes);
  return {
    checks: [
      ...sorted.filter(({ change }) => !isBound(change)),
      ...manifests.map((change) => ({ change, holds: 'dependencies' as const })),
    ],
    scope: changes.length === 0 ? 'none' : harmless.every(Boolean) ? 'docs, tests or dependencies' : 'code',
    edits: [
      ...sorted.filter(({ holds }) => holds === 'settings').flatMap((each) => describe(each, commands)),
      ...lostAssertions(texts),
    ],
  };
}

interface Commands {
  commands: readonly string[];
  /** The files that they run. */
  scripts: ReadonlySet<string>;
  makes: boolean;
}

function sort(change: LoadedChange, { commands, scripts, makes }: Commands): CheckChange | undefined {
  const { path, before, after } = change;
  const name = posix.basename(path);
  const script = scripts.has(path) && (!before || CHECKER.test(name));
  if (isTestPath(path) && !(name === 'mocha.opts' || (script && /run|lint/i.test(name))))
    return { change, holds: 'tests' };
  if (script) return { change, holds: /run|lint/i.test(name) ? 'settings' : 'tests' };
  if (isSettingsFile(path) || (makes && /^(GNU)?makefile$/i.test(name))) return { change, holds: 'settings' };
  const embedding = embeddingOf(path);
  // The tests inside a new or deleted file come and go with its code.
  if (!embedding || !before || !after) return undefined;
  const [old, now] = [embedding.parts(textOf(before.bytes), commands), embedding.parts(textOf(after.bytes), commands)];
  const parts = Object.keys({ ...old, ...now }).filter((part) => old[part] !== now[part]);
  return parts.length > 0 ? { change, holds: embedding.holds, parts } : undefined;
}

/** A Rust file that comes or goes takes along the test modules that it declares: it does not compile without them. */
function boundToCode(changes: readonly LoadedChange[]): (test: LoadedChange) => boolean {
  const modules = changes
    .filter(({ path, before, after }) => path.endsWith('.rs') && !isTestPath(path) && !(before && after))
    .flatMap(({ path, before, after }) => {
      const folder = path.replace(/(^|\/)(mod|lib|main)\.rs$|\.rs$/, '');
      const declared = [...textOf((after ?? before)?.bytes).matchAll(/\bmod (\w+);/g)];
      return declared.map(([, name = '']) => posix.join(folder, name));
    });
  return ({ path, before, after }) =>
    !(before && after) && modules.some((module) => path === `${module}.rs` || path.startsWith(`${module}/`));
}

function testsIn(change: LoadedChange, side: 'before' | 'after'): string {
  const text = textOf(change[side]?.bytes);
  return isTestPath(change.path) ? text : (embeddingOf(change.path)?.parts(text, []).tests ?? text);
}

async function needsNoProof(change: LoadedChange, tests: readonly CheckChange[]): Promise<boolean> {
  const { path, before, after } = change;
  if (isDocsPath(path) || isTestPath(path)) return true;
  if (!tests.some((test) => test.change === change && test.parts)) return changesOnlyDependencies(change);
  const code = (bytes: Buffer | undefined) => embeddingOf(path)?.graft(textOf(bytes), '', []);
  return code(before?.bytes) === code(after?.bytes);
}

function describe({ change: { path, before, after }, parts }: CheckChange, commands: readonly string[]): string[] {
  if (!parts) return [`${path}: check settings ${before ? (after ? 'changed' : 'deleted') : 'added'}`];
  const shown = (bytes: Buffer | undefined, part: string) =>
    embeddingOf(path)?.parts(textOf(bytes), commands)[part]?.slice(0, 200) ?? '(none)';
  return parts.map(
    (part) => `${path}: ${part} was ${shown(before?.bytes, part)}, and is now ${shown(after?.bytes, part)}`,
  );
}
