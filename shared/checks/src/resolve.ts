import { posix } from 'node:path';
import { type CheckEntry, type Checks, checksSchema, describeIssues, OpavError, parseDocument } from '@opav/protocol';
import picomatch from 'picomatch';
import { detectProjects, type Project } from './detect.ts';
import { quote } from './quote.ts';
import type { Tree } from './tree.ts';

const CONFIG_FILE = '.opav.json';

/** One process to run with bash, in `dir` below the repository's root. */
export interface Check extends CheckEntry {
  source: 'task' | typeof CONFIG_FILE | 'detection' | 'model';
}

export interface ResolvedChecks {
  setup: Check[];
  lint: Check[];
  test: Check[];
  proof: Check[];
  services: NonNullable<Checks['services']>;
  /** Folders, by name or under `~/`, that are worth carrying from one sandbox to the next. */
  reusable: string[];
  /** Whether some of those suit only a commit with the same manifests. */
  tiedToManifests: boolean;
  /** Whether set-up must run on each tree, even over the dependencies of the same manifests. */
  setsUpEachTree: boolean;
}

/**
 * Takes each check from the task, else from `.opav.json` in `base`, else from detection.
 * @throws OpavError if `.opav.json` is invalid, or a check's `dir` leaves the repository.
 */
export async function resolveChecks(given: Checks | undefined, base: Tree): Promise<ResolvedChecks> {
  const [stored, projects] = await Promise.all([readConfig(base), detectProjects(base)]);
  const pick = (name: 'setup' | 'lint' | 'test' | 'proof', detected: (project: Project) => Check[]) =>
    listed(given?.[name], 'task') ?? listed(stored[name], CONFIG_FILE) ?? projects.flatMap(detected);
  const setup = pick('setup', (project) => project.setup.map((run) => found(run, project)));
  const keepsInstalled = setup[0]?.source === 'detection' && !projects.some(({ copiesSource }) => copiesSource);
  const installs = ({ setup: detected, ecosystem }: Project) =>
    keepsInstalled && detected.length > 0 && ecosystem.installed.length > 0;
  return {
    setup,
    lint: pick('lint', (project) => project.lint.map((run) => found(run, project))),
    test: pick('test', (project) => project.test.map((run) => found(run, project))),
    proof: pick('proof', () => []),
    services: given?.services ?? stored.services ?? [],
    reusable: [
      ...new Set(projects.flatMap((project) => project.ecosystem[installs(project) ? 'installed' : 'caches'])),
    ],
    tiedToManifests: projects.some(installs),
    setsUpEachTree: projects.some(({ runsSource }) => runsSource),
  };
}

const found = (run: string, { dir }: Project): Check => ({ run, source: 'detection', ...(dir && { dir }) });

function listed(check: Checks['test'], source: Check['source']): Check[] | undefined {
  if (typeof check === 'string') return [{ run: check, source }];
  return check?.map(({ dir, ...entry }) => {
    const inside = posix.normalize(dir || '.').replace(/(.)\/$/, '$1');
    if (/^(\/|\.\.(\/|$))/.test(inside)) {
      throw new OpavError(`A check's dir, ${JSON.stringify(dir)}, is outside the repository; give it from the root`);
    }
    return { ...entry, source, ...(inside !== '.' && { dir: inside }) };
  });
}

/** The file holds `{"checks": {...}}` as a task does, or the checks by themselves. */
async function readConfig(base: Tree): Promise<Checks> {
  const text = await base.read(CONFIG_FILE);
  if (text === undefined) return {};
  const value = await parseDocument(text, CONFIG_FILE);
  const wrapped = typeof value === 'object' && value !== null && 'checks' in value && Object.keys(value).length === 1;
  const parsed = checksSchema.safeParse(wrapped ? value.checks : value);
  if (parsed.success) return parsed.data;
  throw new OpavError(`${CONFIG_FILE} at the base is invalid: ${describeIssues(parsed.error)}`);
}

/** The check as one command to run from the repository's root. */
export const commandOf = ({ run, dir }: CheckEntry) => (dir ? `cd ${quote(dir)} || exit; ${run}` : run);

/** Whether a change to these files calls for the check. A plain folder in `paths` stands for all that is in it. */
export function concerns({ paths }: CheckEntry, changed: readonly string[]): boolean {
  if (!paths) return true;
  const globs = paths.map((path) => path.trim().replace(/\/$/, '')).filter(Boolean);
  const matches = picomatch(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return changed.some((path) => matches(path));
}
