import { OpavError } from '@opav/protocol';
import * as z from 'zod';
import type { Mirror } from '../mirror.ts';
import { Outage, outlast, PATIENCE_MS } from '../outage.ts';
import { webAddress } from '../source.ts';
import { Api, Refusal } from './api.ts';
import type { Forge, Proposal, PullRequest } from './forge.ts';
import { gitea } from './gitea.ts';
import { github } from './github.ts';
import { gitlab } from './gitlab.ts';

const KINDS = [gitea, github, gitlab];
/** The most that GitHub takes. The others take more. */
const MAX_DESCRIPTION = 65_536;

/** Finds out which forge holds a remote repository, and does `work` there. After an outage all of it is done again. */
export function withForge<T>(mirror: Mirror, work: (forge: Forge) => Promise<T>, patienceMs = PATIENCE_MS.known) {
  return outlast(mirror.source.name, patienceMs, mirror.signal, async () => work(await findForge(mirror)));
}

async function findForge(mirror: Mirror): Promise<Forge> {
  const web = webAddress(mirror.source);
  if (!web) throw new OpavError(`${mirror.source.name} is on no forge`);
  const known = KINDS.filter(({ hosts }) => hosts.test(web.host));
  const candidates = (known.length > 0 ? known : KINDS).flatMap((kind) =>
    kind.endpoints(web).map((endpoint) => ({ kind, api: new Api(mirror, web, endpoint) })),
  );
  const refusals: Refusal[] = [];
  for (const { kind, api } of candidates) {
    const description = await api.call('GET', api.at(''), z.unknown()).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(error);
    });
    const forge = kind.open(api, description);
    if (forge) return { ...forge, requireToken: () => api.requireToken() };
  }
  const telling = refusals.find(({ status }) => status === 401 || status === 403) ?? refusals[0];
  throw new OpavError(`No GitHub, GitLab or Gitea API shows ${web.href}${telling ? `: ${telling.message}` : ''}`);
}

/**
 * Makes sure that the branch's open pull request has `body` in its description, after what is there. With a `base`, one
 * is opened if there is none. `marker` is a part of the body by which a second call knows that the first took effect.
 */
export async function propose(
  forge: Forge,
  { base, marker, ...proposal }: Omit<Proposal, 'base'> & { base: string | undefined; marker: string },
): Promise<PullRequest | undefined> {
  const open = await forge.findPullRequest(proposal.branch);
  if (!open) return base ? forge.createPullRequest({ ...proposal, base }).catch(unlessRaced) : undefined;
  const body = [open.body, proposal.body].filter(Boolean).join('\n\n---\n\n');
  if (!open.body.includes(marker) && body.length <= MAX_DESCRIPTION) await forge.setDescription(open.number, body);
  return open;
}

/** Someone has opened it since the look-up, so the next attempt will find it. */
function unlessRaced(error: unknown): never {
  throw error instanceof Refusal && /already exists/i.test(error.message) ? new Outage(error.message) : error;
}
