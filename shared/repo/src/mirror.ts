import { createHash } from 'node:crypto';
import { existsSync, renameSync, statSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { type Environment, opavHome, submission, type TaskState } from '@opav/protocol';
import { complaint, type GitResult, lines, runGit } from './git.ts';
import { operatorCall, operatorEnvironment, resolveSource, type Source } from './source.ts';

interface Opening {
  source: Source;
  env: Environment;
  signal: AbortSignal | undefined;
  /** The patterns of the repositories that the operator's access may be used for. Without them, any. */
  policy?: readonly string[] | undefined;
  /** The source has answered before, if only to another replica. */
  hasAnswered?: boolean;
  /** Tells the folder that was opened from one that has been built in its place since. */
  birth: string | undefined;
}

/** A bare copy of a repository that many processes use at once. Objects are only ever added, and no ref moves. */
export class Mirror {
  readonly dir: string;
  readonly source: Source;
  readonly env: Environment;
  readonly signal: Opening['signal'];
  readonly policy: Opening['policy'];
  readonly #opening: Opening;

  constructor(opening: Opening) {
    this.#opening = opening;
    this.source = opening.source;
    this.env = opening.env;
    this.signal = opening.signal;
    this.policy = opening.policy;
    this.dir = folderOf(this.source, this.env);
  }

  /** The same mirror, for work that must outlive this one's signal. */
  tiedTo(signal: AbortSignal | undefined): Mirror {
    return new Mirror({ ...this.#opening, signal });
  }

  under(policy: Opening['policy']): Mirror {
    return new Mirror({ ...this.#opening, policy });
  }

  /** The same mirror, under what a task's log says of its repository. */
  forTask(state: TaskState): Mirror {
    return new Mirror({
      ...this.#opening,
      policy: submission(state).terms.repos,
      hasAnswered: Boolean(state.baseCommit),
    });
  }

  get hasAnswered(): boolean {
    return this.#opening.hasAnswered || existsSync(join(this.dir, 'refs/pinned'));
  }

  /** Names this mirror, and not one that is built in its place, which may have less history. */
  get edition(): string {
    return `${this.dir} ${this.#opening.birth}`;
  }

  get isLost(): boolean {
    return !this.#opening.birth || this.#opening.birth !== birthOf(this.dir);
  }

  /** What a call says of a mirror that was deleted under it means nothing. The task's next try builds the mirror again. */
  unlessLost(result: GitResult): GitResult {
    if (result.exitCode === 0 || !this.isLost) return result;
    throw new Error(`The mirror ${this.dir} was deleted while it was in use`);
  }

  /** Runs git on the mirror, deaf to the operator's configuration so that every replica gets the same answer. */
  async attempt(args: string[], input?: Buffer | string): Promise<GitResult> {
    const env = {
      PATH: this.env.PATH ?? process.env.PATH,
      GIT_DIR: this.dir,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_NO_REPLACE_OBJECTS: '1',
      GIT_LITERAL_PATHSPECS: '1',
    };
    return this.unlessLost(await runGit(args, { cwd: this.dir, env, input, signal: this.signal }));
  }

  async git(args: string[], input?: Buffer | string): Promise<Buffer> {
    const { exitCode, stdout, stderr } = await this.attempt(args, input);
    if (exitCode !== 0) throw new Error(`git ${args[0]} failed in the mirror: ${complaint(stderr)}`);
    return stdout;
  }
}

export function mirrorsFolder(env: Environment): string {
  return join(opavHome(env), 'mirrors');
}

export function fileNameFor(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

/** Finds or makes the mirror of a local path or a URL. `signal` ends every later call on it. */
export async function openMirror(repo: string, env: Environment, signal?: AbortSignal): Promise<Mirror> {
  return openMirrorOf(await resolveSource(repo, env), env, signal);
}

export async function openMirrorOf(source: Source, env: Environment, signal: AbortSignal | undefined) {
  const dir = folderOf(source, env);
  if (!((await touch(dir)) && isWhole(dir))) await create(dir, source, env, signal);
  return new Mirror({ source, env, signal, birth: birthOf(dir) });
}

const folderOf = ({ identity }: Source, env: Environment) => join(mirrorsFolder(env), `${fileNameFor(identity)}.git`);

/** A mirror that is deleted while it is in use can come back as a folder with a few files in it. */
const isWhole = (dir: string) => ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(dir, name)));

function birthOf(dir: string): string | undefined {
  const head = isWhole(dir) ? statSync(join(dir, 'HEAD'), { throwIfNoEntry: false }) : undefined;
  return head && `${head.ino} ${head.mtimeMs}`;
}

/** Notes that something in the mirrors' folder is in use, so that it does not expire. Tells whether it is there. */
export function touch(path: string): Promise<boolean> {
  const now = new Date();
  return utimes(path, now, now).then(
    () => true,
    () => false,
  );
}

/** A local repository's mirror, talking to that repository's `origin`. Undefined if it has none on another host. */
export async function originOf({ dir, source, env, signal }: Mirror): Promise<Mirror | undefined> {
  const call = operatorCall(source.url, env, signal);
  const [url] = lines((await runGit(['remote', 'get-url', 'origin'], call)).stdout);
  if (!url?.includes(':') || url.startsWith('file:')) return undefined;
  const origin = { ...(await resolveSource(url, env)), identity: source.identity };
  return new Mirror({ source: origin, env, signal, birth: birthOf(dir) });
}

async function create(dir: string, source: Source, env: Environment, signal: AbortSignal | undefined): Promise<void> {
  const cwd = mirrorsFolder(env);
  await mkdir(cwd, { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(`${dir}-`);
  const remains = `${draft}-remains`;
  const call = { cwd, env: operatorEnvironment(env), signal };
  const bare = ['--quiet', '--bare', '--template='];
  try {
    // A local clone links the object files, which takes milliseconds where a first fetch can take minutes.
    const borrows = existsSync(join(source.identity, 'objects/info/alternates'));
    const linked =
      source.kind === 'local' && !borrows && (await runGit(['clone', ...bare, source.identity, draft], call));
    const made = linked && linked.exitCode === 0 ? linked : await runGit(['init', ...bare, draft], call);
    if (made.exitCode !== 0) throw new Error(`Cannot create a mirror in ${cwd}: ${complaint(made.stderr)}`);
    // Deleted in place, it could take with it part of a mirror that another task has just put there.
    if (existsSync(dir) && !isWhole(dir)) renameSync(dir, remains);
    await rename(draft, dir);
  } catch (error) {
    if (!isWhole(dir)) throw error;
  } finally {
    for (const folder of [draft, remains]) await rm(folder, { recursive: true, force: true });
  }
}
