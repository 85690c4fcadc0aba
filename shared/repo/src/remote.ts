import { statfsSync } from 'node:fs';
import { OpavError, Setback } from '@opav/protocol';
import { type Credential, credentialFor } from './credentials.ts';
import { complaint, type GitResult, runGit } from './git.ts';
import type { Mirror } from './mirror.ts';
import { Outage, outlast, PATIENCE_MS } from './outage.ts';
import { operatorCall, operatorEnvironment } from './source.ts';

const OUTAGE =
  /Could not resolve|Failed to connect|Couldn't connect|unable to connect|Connection (refused|reset|closed|timed out)|timed out|too slow|unreachable|No route to host|Empty reply|Recv failure|Send failure|early EOF|unexpected disconnect|transfer closed|non-properly terminated|unexpected eof|(error:|HTTP) (408|429|5\d\d)/i;
/** Another process is fetching into the same mirror. */
const CONTENTION = /\.lock': File exists|cannot lock ref 'refs\/(pinned|heads\/fetched)\/|shallow file has changed/;
/** Part of the mirror was removed under the command. The next try builds it again. */
const MIRROR_LOST = /not a git repository: |bad object|No such file or directory|Unable to read current working dir/i;
const DENIED = /Authentication failed|could not read (Username|Password)|Permission denied|error: 40[13]/i;
const ABSENT = /not found|does not appear to be a git repository|does not exist|not exported|not valid: is this a git/i;

const CONFIG = [
  'core.hooksPath=/dev/null',
  'protocol.version=2',
  'gc.auto=0',
  'maintenance.auto=false',
  'http.lowSpeedLimit=1',
  'http.lowSpeedTime=120',
];

/** Runs a git command that talks to the mirror's source, and outlasts an outage. Other failures are the caller's. */
export function callSource(mirror: Mirror, args: string[]): Promise<GitResult> {
  const patienceMs = mirror.hasAnswered ? PATIENCE_MS.known : PATIENCE_MS.stranger;
  return outlast(mirror.source.name, patienceMs, mirror.signal, async () => {
    const result = mirror.unlessLost(await callOnce(mirror, args));
    // Git does not always name this cause, and may blame the source.
    if (result.exitCode !== 0 && statfsSync(mirror.dir).bavail === 0) {
      throw new Error(`No space left for the mirror ${mirror.dir} (${complaint(result.stderr)})`);
    }
    const down = mirror.source.kind !== 'local' && OUTAGE.test(result.stderr);
    if (result.exitCode !== 0 && (down || CONTENTION.test(result.stderr))) throw new Outage(complaint(result.stderr));
    return result;
  });
}

async function callOnce({ dir, source, env, signal }: Mirror, args: string[]): Promise<GitResult> {
  const config = [...CONFIG];
  const credential = source.kind === 'http' && (source.credential ?? (await credentialFor(source.origin, env)));
  if (credential) {
    // Unlike an extra header, a helper for one origin does not follow a redirect. The empty value drops the
    // operator's other helpers, which would store the token.
    const helper = `credential.${source.origin}.helper`;
    config.push(`${helper}=`, `${helper}=!f() { printf '%s\\n' "$OPAV_CREDENTIAL"; }; f`);
  }
  const result = await runGit([...config.flatMap((setting) => ['-c', setting]), ...args], {
    cwd: dir,
    env: {
      ...operatorEnvironment(env),
      GIT_DIR: dir,
      ...(credential && { OPAV_CREDENTIAL: `username=${credential.username}\npassword=${credential.password}` }),
    },
    signal,
  });
  return credential ? { ...result, stderr: result.stderr.replaceAll(credential.password, '[token]') } : result;
}

/** The credential for the source's host outside git: the one in its URL, the operator's, or that of git's helpers. */
export async function webCredential(
  { dir, source, env, signal }: Mirror,
  origin: string,
): Promise<Credential | undefined> {
  const inUrl = source.kind === 'http' && source.origin === origin ? source.credential : undefined;
  const given = inUrl ?? (await credentialFor(origin, env));
  if (given) return given;
  const call = { ...operatorCall(dir, env, signal), input: `url=${origin}\n` };
  const answer = String((await runGit(['credential', 'fill'], call)).stdout);
  const [username, password] = ['username', 'password'].map(
    (key) => answer.match(new RegExp(`^${key}=(.*)`, 'm'))?.[1],
  );
  return username && password ? { username, password } : undefined;
}

/** Says why the source would not do what `doing` names. */
export function sourceError({ source }: Mirror, doing: string, stderr: string): OpavError {
  const cause = `Cannot ${doing} ${source.name} (${complaint(stderr)})`;
  const access =
    source.kind === 'http' ? `put a token for ${source.origin} in OPAV_GIT_CREDENTIALS` : 'get access to it';
  if (MIRROR_LOST.test(stderr)) return new Setback(cause);
  if (DENIED.test(stderr)) return new OpavError(`${cause}; ${access}`);
  if (ABSENT.test(stderr)) return new OpavError(`${cause}; check the repository's address, or ${access}`);
  return new OpavError(`${cause}; mend that, and submit the task again`);
}
