import { appendFileSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { posix } from 'node:path';
import type { TaskState } from '@opav/protocol';
import { HOME, ROOT, type Sandbox } from '@opav/sandbox';
import { isSetupInput } from '../detect.ts';
import type { ResolvedChecks } from '../resolve.ts';
import type { Cache } from './cache.ts';

/** Present when the archive holds all that set-up made, so that set-up need not run again. */
const COMPLETE = `${HOME}/.opav-complete`;
/** What installs leave behind that no check needs. */
const LITTER = /(^|\/)(\.husky|__pycache__|[^/]*\.egg-info|\.yarn\/install-state\.gz)(\/|$)/;

interface BaseCommit {
  commit: string;
  entries: ReadonlyMap<string, unknown>;
  checks: ResolvedChecks;
}

/** Where the dependencies of a base are cached, or undefined if it has none. */
export function dependencyKey(
  environment: unknown,
  { prepared }: TaskState,
  { commit, entries, checks }: BaseCommit,
): unknown[] | undefined {
  if (checks.setup.length === 0 && !checks.reusable.includes('~/.m2/repository')) return undefined;
  // A base may be a model's unreviewed branch, whose code must not leave anything to another branch.
  const origin = prepared?.baseBranch ?? commit;
  const manifests = [...entries].filter(([path]) => isSetupInput(path));
  return ['dependencies', environment, origin, checks.setup, checks.reusable, manifests];
}

/** An empty entry under this key says that the archive could not be made, or not for a cache of this size. */
const givenUp = (cache: Cache, key: unknown) => ['given up', cache.limits.maxBytes, key];

/** Whether the cache has no archive under `key`, though it might take one. */
export async function lacksDependencies(cache: Cache, key: unknown): Promise<boolean> {
  return !(await cache.has(key)) && !(await cache.has(givenUp(cache, key)));
}

async function untracked(sandbox: Sandbox, signal: AbortSignal): Promise<string[]> {
  const { stdout } = await sandbox.capture('git ls-files -z --others --directory --no-empty-directory', { signal });
  return stdout.toString().split('\0').filter(Boolean);
}

const isReusable = (path: string, { reusable }: ResolvedChecks) => reusable.includes(posix.basename(path));

/** Call it after set-up. One that also builds or generates something must run on every tree. */
export async function noteWhetherComplete(
  sandbox: Sandbox,
  checks: ResolvedChecks,
  signal: AbortSignal,
): Promise<void> {
  if (checks.setup.some(({ source }) => source !== 'detection')) return;
  const others = (await untracked(sandbox, signal)).filter((path) => !isReusable(path, checks) && !LITTER.test(path));
  if (others.length === 0) await sandbox.writeFiles([{ path: COMPLETE, bytes: '' }]);
}

/** Only for a sandbox that has run nothing but a base commit: no model has had a hand in what it holds. */
export async function saveDependencies(
  sandbox: Sandbox,
  checks: ResolvedChecks,
  key: unknown,
  { cache, signal }: { cache: Cache; signal: AbortSignal },
): Promise<void> {
  const inProject = (await untracked(sandbox, signal)).filter((path) => isReusable(path, checks));
  const inHome = checks.reusable.filter((path) => path.startsWith('~/')).map((path) => HOME + path.slice(1));
  const input = [COMPLETE, ...inHome, ...inProject.map((path) => `${ROOT}/${path}`)].join('\0');
  await cache.store(key, async (file) => {
    const { exitCode, droppedBytes } = await sandbox.run('tar -c --ignore-failed-read --null -T - 2>/dev/null', {
      input,
      maxOutputBytes: cache.limits.maxBytes / 2,
      signal,
      onOutput: (chunk) => appendFileSync(file.fd, chunk),
    });
    const isWhole = exitCode === 0 && droppedBytes === 0;
    if (!isWhole) await cache.store(givenUp(cache, key), async () => true);
    return isWhole;
  });
}

/** Returns whether the archive makes set-up needless. */
export async function restoreDependencies(
  sandbox: Sandbox,
  archive: FileHandle,
  signal: AbortSignal,
): Promise<boolean> {
  const input = archive.createReadStream({ highWaterMark: 2 ** 20, autoClose: false });
  const { exitCode } = await sandbox.run(`tar -x -C / --no-same-owner && rm ${COMPLETE}`, { input, signal });
  return exitCode === 0;
}
