import * as z from 'zod';
import type { Api } from './api.ts';
import { type Comment, type ForgeKind, placeOf } from './forge.ts';

const project = z.object({ id: z.int(), path_with_namespace: z.string() });
const item = z
  .object({
    iid: z.int(),
    web_url: z.string(),
    title: z.string(),
    description: z.string().nullable(),
    state: z.string(),
    source_project_id: z.int().nullish(),
    target_branch: z.string().optional(),
  })
  .transform(({ iid: number, web_url: url, description, target_branch: target, ...rest }) => ({
    ...rest,
    target,
    number,
    url,
    body: description ?? '',
  }));
const note = z.object({
  author: z.object({ username: z.string() }),
  body: z.string(),
  created_at: z.string(),
  system: z.boolean(),
  resolved: z.boolean().nullish(),
  position: z.object({ new_path: z.string().nullish(), new_line: z.int().nullish() }).nullish(),
});
const discussion = z.object({ notes: z.array(note) });

export const gitlab: ForgeKind = {
  hosts: /^gitlab\.com$/,
  /** Groups nest, so only trying tells whether the first folder is a group or the place where GitLab is served. */
  endpoints({ origin, pathname }) {
    const parts = pathname.split('/').slice(1);
    return (parts.length > 2 ? [0, 1] : [0]).map((skipped) => ({
      root: [origin, ...parts.slice(0, skipped), 'api/v4'].join('/'),
      repository: `/projects/${parts.slice(skipped).join('%2F')}`,
      scheme: 'Bearer',
    }));
  },
  open(byPath, description) {
    const id = project.safeParse(description).data?.id;
    if (id === undefined) return undefined;
    // The old path of a project that was moved can only be read from.
    const api = byPath.of(`/projects/${id}`);
    return {
      async findPullRequest(branch) {
        const open = await api.list('/merge_requests', item, { state: 'opened', source_branch: branch });
        return open.find(({ source_project_id }) => source_project_id === id);
      },
      createPullRequest({ branch: source_branch, base: target_branch, title, body: description }) {
        return api.call('POST', api.at('/merge_requests'), item, { source_branch, target_branch, title, description });
      },
      async setDescription(number, description) {
        await api.call('PUT', api.at(`/merge_requests/${number}`), item, { description });
      },
      openComments: (number) => openNotes(api, `/merge_requests/${number}`),
      issue: (number) => api.call('GET', api.at(`/issues/${number}`), item),
      issueComments: (number) => openNotes(api, `/issues/${number}`),
      searchIssues: (words, most) =>
        api.call('GET', api.at('/issues', { search: words.join(' '), per_page: `${most}` }), item.array()),
    };
  },
};

async function openNotes(api: Api, path: string): Promise<Comment[]> {
  const notes = (await api.list(`${path}/discussions`, discussion)).flatMap(({ notes }) => notes);
  return notes
    .filter(({ system, resolved }) => !system && !resolved)
    .map(({ author, body, created_at: at, position }) => {
      return { author: author.username, body, at, place: placeOf(position?.new_path, position?.new_line) };
    });
}
