import { json } from 'node:stream/consumers';
import { serveRepo } from '../../../tests/support/git-server.ts';
import { makeRepo } from '../../../tests/support/repo.ts';

// Servers that answer as the documentation of GitHub Enterprise Server and of GitLab says, with two items a page.

const PAGE = 2;
const AT = '2026-01-01T00:00:00Z';

const threads = [
  { line: 1, body: 'first', resolved: false },
  { line: 2, body: 'settled', resolved: true },
  { line: 3, body: 'on the next page', resolved: false },
];

const asHub = ({ number, branch, base, fork, title, body }) => ({
  ...{ number, html_url: `https://forge.invalid/${number}`, title, body: body ?? null, state: 'open' },
  head: { ref: branch, repo: { full_name: fork ? 'acme/fork' : 'acme/app' } },
  base: base && { ref: base },
});

function threadsAfter(cursor) {
  const [from, to] = [Number(cursor), Number(cursor) + PAGE];
  const nodes = threads.slice(from, to).map(({ line, body, resolved }) => ({
    ...{ isResolved: resolved, path: 'add.js', line: null, originalLine: line },
    comments: { nodes: [{ author: null, body, createdAt: AT }] },
  }));
  const reviewThreads = { nodes, pageInfo: { hasNextPage: to < threads.length, endCursor: `${to}` } };
  return { data: { repository: { pullRequest: { reviewThreads } } } };
}

const HUB = '/api/v3/repos/acme/app';
const github = ({ pulls, open, issue }, query, body) => ({
  [`GET ${HUB}`]: () => [200, { full_name: 'acme/app' }],
  [`GET ${HUB}/pulls`]: () => [200, pulls.filter(({ branch }) => query.head === `acme:${branch}`).map(asHub)],
  [`POST ${HUB}/pulls`]() {
    const made = open({ branch: body.head, base: body.base, title: body.title, body: body.body });
    const errors = [{ resource: 'PullRequest', code: 'custom', message: 'A pull request already exists for acme:x.' }];
    return made ? [201, asHub(made)] : [422, { message: 'Validation Failed', errors }];
  },
  [`PATCH ${HUB}/pulls/N`]: (pull) => [200, asHub(Object.assign(pull, body))],
  [`GET ${HUB}/pulls/N/reviews`]: () => [200, [{ id: 1, user: { login: 'a' }, body: 'unsent', state: 'PENDING' }]],
  [`GET ${HUB}/issues/N/comments`]: () => [200, [{ user: { login: 'a' }, body: 'general', created_at: AT }]],
  [`GET ${HUB}/issues/N`]: () => [200, asHub(issue)],
  'GET /api/v3/search/issues': () => [
    200,
    { items: query.q === 'repo:acme/app is:issue add sum' ? [asHub(issue)] : [] },
  ],
  'POST /api/graphql': () => [200, threadsAfter(body.variables.after)],
});

const asLab = ({ number, base, fork, title, body }) => ({
  ...{ id: 900 + number, iid: number, web_url: `https://forge.invalid/${number}`, title },
  ...{ description: body ?? null, state: 'opened', source_project_id: fork ? 8 : 7, target_branch: base },
});
const note = (body, more = {}) => ({
  notes: [{ author: { username: 'a' }, body, created_at: AT, system: false, ...more }],
});
const discussions = [
  ...threads.map(({ line, body, resolved }) =>
    note(body, { resolved, position: { new_path: 'add.js', new_line: line } }),
  ),
  ...[note('added 1 commit', { system: true }), note('general')],
];

const LAB = '/api/v4/projects/N';
const gitlab = ({ pulls, open, issue }, query, body) => ({
  'GET /api/v4/projects/acme%2Fapp': () => [200, { id: 7, path_with_namespace: 'acme/app' }],
  [`GET ${LAB}/merge_requests`]: () => [200, pulls.filter(({ branch }) => query.source_branch === branch).map(asLab)],
  [`POST ${LAB}/merge_requests`]() {
    const made = open({
      branch: body.source_branch,
      base: body.target_branch,
      title: body.title,
      body: body.description,
    });
    const message = ['Another open merge request already exists for this source branch: !1'];
    return made ? [201, asLab(made)] : [409, { message }];
  },
  [`PUT ${LAB}/merge_requests/N`]: (pull) => [200, asLab(Object.assign(pull, { body: body.description }))],
  [`GET ${LAB}/merge_requests/N/discussions`]: () => [200, discussions],
  [`GET ${LAB}/issues/N`]: () => [200, asLab(issue)],
  [`GET ${LAB}/issues`]: () => [200, query.search === 'add sum' ? [asLab(issue)] : []],
});

const inSeconds = (seconds) => `${Math.floor(Date.now() / 1000) + seconds}`;

export const HOSTS = {
  github: {
    routes: github,
    limited: (seconds) => [
      403,
      { message: 'API rate limit exceeded' },
      { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': inSeconds(seconds) },
    ],
  },
  gitlab: {
    routes: gitlab,
    limited: (seconds) => [429, 'Retry later', { 'retry-after': `${seconds}`, 'ratelimit-reset': inSeconds(seconds) }],
  },
};

/** A real git server with one of those APIs beside it. `meddle` may answer a route in its place. */
export async function serveHost(t, { routes }) {
  const repo = makeRepo();
  const host = {
    repo,
    token: 'first-token',
    pulls: [],
    issue: { number: 5, title: 'add', body: 'no sum' },
    meddle: () => {},
  };
  host.open = (pull) => {
    if (host.pulls.some(({ branch, fork }) => branch === pull.branch && !fork)) return undefined;
    return host.pulls[host.pulls.push({ number: host.pulls.length + 1, ...pull }) - 1];
  };
  async function intercept(request, response) {
    const { pathname, searchParams } = new URL(request.url, served.origin);
    if (!pathname.startsWith('/api/')) return false;
    const query = Object.fromEntries(searchParams);
    const route = `${request.method} ${pathname.replace(/\/\d+/g, '/N')}`;
    const handler = routes(host, query, request.method === 'GET' ? undefined : await json(request))[route];
    const answer = () => {
      if (!handler) return [404, { message: 'Not Found' }];
      if (request.headers.authorization !== `Bearer ${host.token}`) return [401, { message: 'Bad credentials' }];
      return handler(host.pulls[pathname.split('/').at(-1) - 1]);
    };
    const [status, value, headers] = host.meddle(route, answer) ?? answer();
    const end = (query.page ?? 1) * PAGE;
    // The next page is named on a host that must never be asked.
    const link = Array.isArray(value) && end < value.length ? { link: '<https://forge.invalid/more>; rel="next"' } : {};
    response.writeHead(status, { 'content-type': 'application/json', ...link, ...headers });
    return response.end(JSON.stringify(Array.isArray(value) ? value.slice(end - PAGE, end) : value));
  }
  const served = await serveRepo(t, repo.path, { intercept });
  return Object.assign(host, { url: served.url, origin: served.origin });
}
