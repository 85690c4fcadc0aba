import * as z from 'zod';
import type { Api } from './api.ts';
import type { Comment, Forge } from './forge.ts';

/** A deleted account is null, and so is an empty text. */
export const author = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? 'unknown');
export const text = z
  .string()
  .nullish()
  .transform((body) => body ?? '');

const item = z.object({ number: z.int(), html_url: z.string(), title: z.string(), body: text, state: z.string() });
export const issue = item.transform(({ html_url: url, ...rest }) => ({ ...rest, url }));
export const pull = item
  .extend({ head: z.object({ ref: z.string(), repo: z.object({ full_name: z.string() }).nullish() }) })
  .extend({ base: z.object({ ref: z.string() }).optional() })
  .transform(({ html_url: url, base, ...rest }) => ({ ...rest, url, target: base?.ref }));
export const review = z.object({ id: z.number(), user: author, body: text, state: z.string(), submitted_at: text });
export const comment = z.object({ user: author, body: text, created_at: z.string() });
export const repository = z.object({ full_name: z.string() });

export const asComment = ({ user, body, created_at }: z.infer<typeof comment>): Comment => ({
  author: user,
  body,
  at: created_at,
});

export const isStanding = ({ state }: z.infer<typeof review>) => state !== 'PENDING' && state !== 'DISMISSED';

export const summaryOf = (given: z.infer<typeof review>) => asComment({ ...given, created_at: given.submitted_at });

/** What Gitea's API has in common with GitHub's, on which it is modelled. */
export function hubLike(api: Api): Pick<Forge, 'createPullRequest' | 'setDescription' | 'issue' | 'issueComments'> {
  return {
    createPullRequest: ({ branch, ...rest }) => api.call('POST', api.at('/pulls'), pull, { head: branch, ...rest }),
    setDescription: async (number, body) => void (await api.call('PATCH', api.at(`/pulls/${number}`), pull, { body })),
    issue: (number) => api.call('GET', api.at(`/issues/${number}`), issue),
    issueComments: async (number) => (await api.list(`/issues/${number}/comments`, comment)).map(asComment),
  };
}
