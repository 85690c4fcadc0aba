import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { serveRepo } from '../../../tests/support/git-server.ts';
import { scratch } from '../../../tests/support/scratch.ts';
import { github } from '../src/forges/github.ts';
import { gitlab } from '../src/forges/gitlab.ts';
import { deliver, openMirror, propose, webAddress, withForge } from '../src/index.ts';
import { resolveSource } from '../src/source.ts';
import { commitOn, newHome, pinned } from './fixture.ts';
import { HOSTS, serveHost } from './hosted.ts';

for (const [name, kind] of Object.entries(HOSTS)) {
  const host = await serveHost(t, kind);
  const file = join(scratch('tokens'), 'tokens');
  const giveToken = (token) => writeFileSync(file, host.origin.replace('//', `//user:${token}@`));
  giveToken(host.token);
  const { mirror, commit: base } = await pinned(host.url, undefined, newHome({ OPAV_GIT_CREDENTIALS_FILE: file }));
  const proposal = (branch, marker = '[one]') => ({ branch, base: 'main', title: 'fix: add', body: marker, marker });
  const proposeFor = (...args) => withForge(mirror, (forge) => propose(forge, proposal(...args)));
  const own = (branch) => host.pulls.filter((pull) => pull.branch === branch && !pull.fork);
  /** Answers the next request that creates something. */
  function atNextPost(answer) {
    host.meddle = (route, usual) => {
      if (!route.startsWith('POST')) return undefined;
      host.meddle = () => {};
      return answer(usual);
    };
  }

  t.test(
    `${name}: a branch has one pull request, whatever forks there are and however often it is proposed`,
    async (t) => {
      for (let count = 0; count < 3; count++) host.open({ branch: 'devin/a', title: 'theirs', fork: true });
      for (const marker of ['[one]', '[one]', '[two]', '[two]'])
        t.match(await proposeFor('devin/a', marker), { number: 4, target: 'main' });
      t.match(own('devin/a'), { length: 1, 0: { base: 'main', title: 'fix: add', body: /^\[one]\s+---\s+\[two]$/ } });
    },
  );

  t.test(`${name}: a lost answer or a rival makes no second one`, async (t) => {
    atNextPost((usual) => usual() && [502, 'Bad Gateway']);
    await proposeFor('devin/lost');
    t.match(own('devin/lost'), { length: 1, 0: { body: /^\[one]$/ } });
    atNextPost((usual) => host.open({ branch: 'devin/raced', title: 'by hand' }) && usual());
    await proposeFor('devin/raced');
    t.match(own('devin/raced'), { length: 1, 0: { title: 'by hand', body: /^\[one]$/ } });
  });

  t.test(`${name}: a rate limit is waited out, unless it is long`, async (t) => {
    atNextPost(() => kind.limited(1));
    t.ok(await proposeFor('devin/limited'));
    atNextPost(() => kind.limited(3000));
    await t.rejects(proposeFor('devin/later'), /rate limit .* holds for (49|50) more minutes/);
  });

  t.test(`${name}: open comments come from every page, and issues are read and searched`, async (t) => {
    const comments = await withForge(mirror, (forge) => forge.openComments(4));
    t.same(
      comments.map(({ place, body }) => [place, body]),
      [
        ['add.js:1', 'first'],
        ['add.js:3', 'on the next page'],
        [undefined, 'general'],
      ],
    );
    t.match(await withForge(mirror, (forge) => forge.issue(5)), { number: 5, body: 'no sum' });
    t.match(await withForge(mirror, (forge) => forge.searchIssues(['add', 'sum'], 5)), [{ number: 5 }]);
  });

  t.test(`${name}: the token is read when it is used, and a redirect does not get it`, async (t) => {
    host.token = 'second-token';
    await t.rejects(proposeFor('devin/a'), /401 \(Bad credentials\); put a token/);
    giveToken(host.token);
    t.ok(await proposeFor('devin/a'));
    const heard = [];
    const intercept = ({ headers }, response) => heard.push(headers.authorization) && response.writeHead(404).end();
    const elsewhere = await serveRepo(t, host.repo.path, { intercept });
    atNextPost(() => [307, '', { location: elsewhere.url }]);
    await t.rejects(proposeFor('devin/moved'), /answered 404/);
    t.same(heard, [undefined]);
  });

  t.test(`${name}: a refused push says why`, async (t) => {
    host.repo.write({ '.git/hooks/pre-receive': '#!/bin/sh\necho "This branch is protected." >&2; exit 1\n' });
    const commit = await commitOn(mirror, base, { 'a.txt': 'a\n' });
    await t.rejects(deliver(mirror, { branch: 'devin/refused', commit }), /Cannot push .*This branch is protected/);
  });
}

t.test("Gitea's reviews are read past their first page, though no link names the next", async (t) => {
  const host = await serveHost(t, { routes: () => ({}) });
  const reviews = ['one', 'two', 'three'].map((body, id) => ({
    id,
    body,
    state: 'COMMENT',
    dismissed: false,
    comments_count: 0,
  }));
  host.meddle = (route) => {
    if (route.endsWith('/reviews')) return [200, reviews, { link: '', 'x-total-count': '3' }];
    return [200, route.endsWith('/comments') ? [] : { full_name: 'acme/app' }];
  };
  const comments = await withForge(await openMirror(host.url, newHome()), (forge) => forge.openComments(1));
  t.same(
    comments.map(({ body }) => body),
    ['one', 'two', 'three'],
  );
});

t.test('a plain git server is no forge', async (t) => {
  const { url } = await serveHost(t, { routes: () => ({}) });
  await t.rejects(
    withForge(await openMirror(url, newHome()), async () => {}),
    /No GitHub, GitLab or Gitea API shows/,
  );
});

t.test("the API is looked for on the repository's own host", async (t) => {
  const roots = async (kind, repo) =>
    kind.endpoints(webAddress(await resolveSource(repo, {}))).map(({ root, repository }) => root + repository);
  t.same(await roots(github, 'git@github.com:acme/app.git'), ['https://api.github.com/repos/acme/app']);
  t.same(await roots(github, 'https://acme.ghe.com/acme/app/'), ['https://api.acme.ghe.com/repos/acme/app']);
  t.same(await roots(github, 'https://github.com.example/a/b'), ['https://github.com.example/api/v3/repos/a/b']);
  t.same(await roots(gitlab, 'ssh://git@git.example:2222/lab/group/app.git'), [
    'https://git.example/api/v4/projects/lab%2Fgroup%2Fapp',
    'https://git.example/lab/api/v4/projects/group%2Fapp',
  ]);
});
