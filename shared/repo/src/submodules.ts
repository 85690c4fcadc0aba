import { lookup } from 'node:dns/promises';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { OpavError, repoMatcher } from '@opav/protocol';
import { isPublicAddress, namesServer, sandboxSettingsOf } from '@opav/sandbox';
import { credentialFor, withoutAccess } from './credentials.ts';
import { fields } from './git.ts';
import { type Mirror, openMirror, openMirrorOf, originOf } from './mirror.ts';
import { fetchCommit } from './pin.ts';
import { addressOf, resolveSource } from './source.ts';
import { readTree } from './tree.ts';

export interface Submodule {
  name: string;
  path: string;
  url: string;
  commit: string;
}

/**
 * The submodules of `head`. Their addresses are those of `base`, since the model's own `.gitmodules` could send the
 * operator's tokens after any repository.
 */
export async function submodulesOf(mirror: Mirror, base: string, head: string): Promise<Submodule[]> {
  const declared = (await readTree(mirror, base)).entries.get('.gitmodules');
  if (!declared) return [];
  const { stdout } = await mirror.attempt(['config', '--blob', declared.id, '--no-includes', '--list', '-z']);
  const settings = new Map(fields(stdout).map((row) => row.split('\n', 2) as [string, string]));
  const { entries } = await readTree(mirror, head);
  return [...settings].flatMap(([key, path]) => {
    const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
    const [url, update] = ['url', 'update'].map((field) => settings.get(`submodule.${name}.${field}`));
    const entry = entries.get(path);
    return name && url && update !== 'none' && entry?.mode === '160000' ? [{ name, path, url, commit: entry.id }] : [];
  });
}

/** A mirror that has the submodule's commit. A local repository's own copy spares the network. */
export async function fetchSubmodule(parent: Mirror, { name, url, commit }: Submodule): Promise<Mirror> {
  const { source, env, signal } = parent;
  const copy = join(source.identity, 'modules', name);
  if (source.kind === 'local' && !name.split(/[/\\]/).includes('..') && existsSync(join(copy, 'HEAD'))) {
    const mirror = await openMirror(copy, env, signal);
    const hasIt = await fetchCommit(mirror, commit).then(
      () => true,
      () => false,
    );
    if (hasIt) return mirror.under(parent.policy);
  }
  const origin = source.kind === 'local' ? ((await originOf(parent)) ?? parent) : parent;
  const mirror = await openAt(origin.under(parent.policy), url);
  await fetchCommit(mirror, commit);
  return mirror.under(parent.policy);
}

async function openAt({ source: parent, env, signal, policy }: Mirror, url: string): Promise<Mirror> {
  const [, start = '', path = ''] = /^(\w+:\/\/[^/]+|[^/]+:)?(.*)$/.exec(parent.name) ?? [];
  const address = /^\.\.?\//.test(url) ? start + posix.join(path, url) : url;
  const isLocal = !/^(?!file:)[^/]+:/.test(address);
  if (isLocal && (parent.kind !== 'local' || !/^(\/|file:)/.test(address))) {
    throw new OpavError('Its address is a path on this machine');
  }
  const source = await resolveSource(address, env);
  const [there, home] = [addressOf(source), addressOf(parent)];
  if (!isLocal && !(there && (there.host === home?.host || (await isAllowed(there, env))))) {
    throw new OpavError(`${there?.host ?? source.name} is no public host; the operator can allow it in OPAV_DOMAINS`);
  }
  if (policy && !policy.some((pattern) => repoMatcher(pattern)(address))) {
    if (source.kind !== 'http')
      throw new OpavError(`${source.name} is not in the operator's policy, which could list it`);
    // A mirror of its own, since the usual one may hold what a token has fetched.
    return openMirrorOf({ ...source, identity: `anonymous ${source.identity}` }, withoutAccess(env), signal);
  }
  const isSameOrigin = source.kind === 'http' && parent.kind === 'http' && source.origin === parent.origin;
  return openMirrorOf(isSameOrigin ? { ...source, credential: parent.credential } : source, env, signal);
}

/** A repository must not be able to send opav to a private address that the operator has named nowhere. */
async function isAllowed(url: URL, env: Mirror['env']): Promise<boolean> {
  if (namesServer(sandboxSettingsOf(env).OPAV_DOMAINS, url) || (await credentialFor(url.origin, env))) return true;
  const addresses = await lookup(url.hostname.replace(/^\[|\]$/g, ''), { all: true }).catch(() => []);
  return addresses.every(({ address }) => isPublicAddress(address));
}
