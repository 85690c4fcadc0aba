import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { OpavError } from '@opav/protocol';
import { lines, runGit } from './git.ts';
import type { Mirror } from './mirror.ts';
import { callSource, sourceError } from './remote.ts';
import { operatorCall } from './source.ts';

export interface Pinned {
  commit: string;
  /** The branch that was named, or that HEAD is on. */
  branch: string | undefined;
  /** The branch that the source's HEAD is on. */
  defaultBranch: string | undefined;
}

const FETCH = [
  'fetch',
  '--progress',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
  '--update-shallow',
];

/** Asks the source what a branch, tag or commit (by default HEAD) is now, and brings that commit into the mirror. */
export async function pin(mirror: Mirror, base = 'HEAD'): Promise<Pinned> {
  const heads = base.startsWith('refs/') ? base : `refs/heads/${base}`;
  const tags = `refs/tags/${base}`;
  const { refs, defaultBranch } = await listRefs(mirror, ['HEAD', heads, `${heads}^{}`, tags, `${tags}^{}`]);
  const peeled = (name: string) => refs.get(`${name}^{}`) ?? refs.get(name);
  const [onBranch, tagged] = [peeled(heads), peeled(tags)];
  if (onBranch && tagged && onBranch !== tagged) {
    throw new OpavError(`The base "${base}" is both a branch and a tag; give ${heads} or ${tags}`);
  }
  const commit = base === 'HEAD' ? refs.get('HEAD') : (onBranch ?? tagged ?? (await findCommit(mirror, base)));
  if (!commit) throw await unknownBase(mirror, base);
  await fetchCommit(mirror, commit);
  const named = onBranch && heads.match(/^refs\/heads\/(.+)/)?.[1];
  return { commit, branch: base === 'HEAD' ? defaultBranch : named, defaultBranch };
}

/** The source's tip of a branch, brought into the mirror; undefined if there is no such branch. */
export async function branchTip(mirror: Mirror, branch: string): Promise<string | undefined> {
  const name = `refs/heads/${branch}`;
  const tip = (await listRefs(mirror, [name])).refs.get(name);
  if (tip) await fetchCommit(mirror, tip);
  return tip;
}

/** The branch that the source's HEAD is on. */
export async function defaultBranchOf(mirror: Mirror): Promise<string | undefined> {
  return (await listRefs(mirror, ['HEAD'])).defaultBranch;
}

/** The names of the source's branches that begin with `prefix`. */
export async function branchesUnder(mirror: Mirror, prefix: string): Promise<string[]> {
  const { refs } = await listRefs(mirror, [`refs/heads/${prefix}*`]);
  return [...refs.keys()].map((ref) => ref.replace('refs/heads/', ''));
}

/** Makes sure that the mirror has a commit of the source, with its history. It costs nothing the second time. */
export async function fetchCommit(mirror: Mirror, commit: string): Promise<void> {
  const stderr = await tryFetch(mirror, commit);
  if (stderr !== undefined) throw sourceError(mirror, `fetch the commit ${commit.slice(0, 12)} from`, stderr);
}

async function tryFetch(mirror: Mirror, commit: string): Promise<string | undefined> {
  // Git writes the ref last, so it vouches for all that the commit needs.
  const ref = `refs/pinned/${commit}`;
  if (existsSync(join(mirror.dir, ref)) || cameWithClone(mirror, commit)) return undefined;
  const { exitCode, stderr } = await callSource(mirror, [...FETCH, mirror.source.url, `+${commit}:${ref}`]);
  return exitCode === 0 ? undefined : stderr;
}

/** The mirror of a local repository starts with that repository's branches, which vouch for their tips in the same way. */
function cameWithClone({ dir }: Mirror, commit: string): boolean {
  const refs = join(dir, 'packed-refs');
  return existsSync(refs) && readFileSync(refs).includes(`\n${commit} refs/heads/`);
}

async function listRefs(mirror: Mirror, patterns: string[]) {
  const { exitCode, stdout, stderr } = await callSource(mirror, [
    'ls-remote',
    '--symref',
    mirror.source.url,
    ...patterns,
  ]);
  if (exitCode !== 0) throw sourceError(mirror, 'read the repository', stderr);
  const rows = [...stdout.toString().matchAll(/^([0-9a-f]+)\t(.+)$/gm)];
  if (rows.some(([, id]) => id?.length !== 40)) {
    throw new OpavError(`${mirror.source.name} has SHA-256 object names; opav needs a SHA-1 repository`);
  }
  return {
    refs: new Map(rows.map(([, id = '', name = '']) => [name, id])),
    defaultBranch: stdout.toString().match(/^ref: refs\/heads\/(.+)\tHEAD$/m)?.[1],
  };
}

/** Resolves what is no ref: a commit's name, whole or short, and in a local repository any revision. */
async function findCommit(mirror: Mirror, base: string): Promise<string | undefined> {
  const { source, env, signal } = mirror;
  const parse = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${base}^{commit}`];
  if (source.kind === 'local') {
    const call = operatorCall(source.url, env, signal);
    return lines((await runGit(parse, call)).stdout)[0];
  }
  if (!/^[0-9a-f]{4,40}$/i.test(base)) return undefined;
  if (base.length < 40 || (await tryFetch(mirror, base.toLowerCase())) !== undefined) {
    await callSource(mirror, [...FETCH, '--prune', source.url, '+refs/heads/*:refs/heads/fetched/*']);
  }
  return lines((await mirror.attempt(parse)).stdout)[0];
}

async function unknownBase(mirror: Mirror, base: string): Promise<OpavError> {
  const { name } = mirror.source;
  const { refs } = await listRefs(mirror, ['refs/heads/*']);
  if (refs.size === 0) return new OpavError(`The repository ${name} is empty; make a first commit in it`);
  const some = [...refs.keys()].slice(0, 5).map((ref) => ref.replace('refs/heads/', ''));
  return new OpavError(
    `Unknown base "${base}" in ${name}; give a branch (such as ${some.join(', ')}), a tag or a commit`,
  );
}
