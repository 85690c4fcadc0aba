import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fold } from '@opav/protocol';
import t from 'tap';
import { serveRepo } from '../../../tests/support/git-server.ts';
import { submitted } from '../../../tests/support/in-process.ts';
import { makeRepo } from '../../../tests/support/repo.ts';
import { scratch } from '../../../tests/support/scratch.ts';
import {
  deliver,
  diffStat,
  diffText,
  filesContaining,
  hearingOutages,
  isAncestor,
  openMirror,
  pin,
  readChanges,
  readTree,
  recentHistory,
} from '../src/index.ts';
import { commitOn, newHome, pinned, summary } from './fixture.ts';

t.jobs = 4;
const fault = (message) => ({ name: 'OpavError', message });

t.test('a base is a branch, a tag or a commit, local or remote', async (t) => {
  const repo = makeRepo();
  const first = repo.git('rev-parse', 'HEAD');
  repo.git('tag', '-am', 'one', 'v1');
  repo.git('branch', 'release/1');
  const second = repo.commit({ 'b.txt': 'b' }, 'feat: add b');
  for (const source of [repo.path, (await serveRepo(t, repo.path)).url]) {
    const mirror = await openMirror(source, newHome());
    t.same(await pin(mirror, first.slice(0, 9)), { commit: first, branch: undefined, defaultBranch: 'main' });
    t.same(await pin(mirror), { commit: second, branch: 'main', defaultBranch: 'main' });
    t.same(await pin(mirror, 'release/1'), { commit: first, branch: 'release/1', defaultBranch: 'main' });
    t.same(await pin(mirror, 'v1'), { commit: first, branch: undefined, defaultBranch: 'main' });
    t.same(
      (await recentHistory(mirror, second)).map(({ subject }) => subject),
      ['feat: add b', 'chore: add the sample files'],
    );
    await t.rejects(pin(mirror, 'nope'), fault(/Unknown base "nope".*such as main, release\/1/));
    await t.rejects(pin(mirror, 'f'.repeat(40)), fault(/Unknown base/));
  }
  const mirror = await openMirror(repo.path, newHome());
  const dangling = repo.git('commit-tree', '-p', second, '-m', 'dirty', 'HEAD^{tree}');
  t.equal((await pin(mirror, dangling)).commit, dangling);
  repo.git('branch', 'v1');
  await t.rejects(pin(mirror, 'v1'), fault(/both a branch and a tag/));
  t.equal((await pin(mirror, 'refs/tags/v1')).commit, first);
});

t.test('a missing or empty repository is named, with the remedy', async (t) => {
  const folder = scratch();
  await t.rejects(pinned(join(folder, 'gone')), fault(/gone does not exist; give the path/));
  await t.rejects(pinned(folder), fault(/is not a git repository; run git init/));
  await t.rejects(pinned('ext::true'), fault(/Cannot fetch over ext/));
  execFileSync('git', ['init', '-q', folder]);
  await t.rejects(pinned(folder), fault(/is empty; make a first commit/));
  const { origin } = await serveRepo(t, folder);
  await t.rejects(pinned(`${origin}/acme/typo.git`), fault(/^Cannot read the repository .*not found.*check the/));
});

t.test('shallow, bare and borrowing clones and linked work trees are sources', async (t) => {
  const repo = makeRepo();
  const tip = repo.commit({ 'b.txt': 'b' });
  for (const options of [['--depth=1'], ['--bare'], ['--shared']]) {
    const copy = join(scratch(), 'a copy');
    repo.git('clone', '-q', ...options, options[0] === '--shared' ? repo.path : `file://${repo.path}`, copy);
    const { mirror, commit } = await pinned(copy);
    t.equal(commit, tip);
    t.equal(await deliver(mirror, { branch: 'devin/x', commit: await commitOn(mirror, tip, { c: 'c' }) }), 'delivered');
    t.equal(repo.git('-C', copy, 'show', 'devin/x:c'), 'c');
  }
  const linked = join(scratch(), 'linked');
  repo.git('worktree', 'add', '-qb', 'side', linked, 'HEAD~1');
  t.match(await pinned(join(linked, 'test')), { commit: repo.git('rev-parse', 'side'), branch: 'side' });
});

t.test('many tasks share one new mirror at once', async (t) => {
  const repo = makeRepo();
  const [env, { url }] = [newHome(), await serveRepo(t, repo.path)];
  const all = await Promise.all(
    [url, repo.path].flatMap((source) => Array.from({ length: 6 }, () => pinned(source, 'main', env))),
  );
  t.same(new Set(all.map(({ commit }) => commit)), new Set([repo.git('rev-parse', 'HEAD')]));
  t.equal(readdirSync(join(env.OPAV_HOME, 'mirrors')).length, 2);
});

t.test('odd names and bytes survive trees and diffs', async (t) => {
  const repo = makeRepo({ 'docs/real.md': 'real\n' });
  symlinkSync('docs/real.md', join(repo.path, 'AGENTS.md'));
  repo.commit({});
  const { mirror, commit: base } = await pinned(repo.path);
  const names = ['-rf', '"quoted" \\ name', 'line\nbreak', 'tab\there', '日本語/é.txt'].sort();
  const head = await commitOn(mirror, base, Object.fromEntries(names.map((name) => [name, `${name.length}\n`])));
  const changes = await readChanges(mirror, base, head);
  t.same(
    summary(changes),
    names.map((name) => `added ${name}`),
  );
  t.equal(String(await changes[1].after()), '3\n');
  t.same(
    await diffStat(mirror, base, head),
    names.map((path) => ({ path, added: 1, removed: 0 })),
  );
  t.match(await diffText(mirror, base, head), /^diff --git a\/日本語\/é.txt/m);
  t.equal(await (await readTree(mirror, head)).read('AGENTS.md'), 'real\n');
});

t.test('delivery is a compare-and-set that can be repeated', async (t) => {
  const repo = makeRepo();
  repo.git('config', 'receive.denyCurrentBranch', 'updateInstead');
  const { mirror, commit: base } = await pinned(repo.path);
  const [commit, other] = [await commitOn(mirror, base, { a: 'a' }), await commitOn(mirror, base, { b: 'b' })];
  t.equal(await deliver(mirror, { branch: 'devin/a', commit }), 'delivered');
  t.equal(await deliver(mirror, { branch: 'devin/a', commit }), 'delivered');
  t.equal(await deliver(mirror, { branch: 'devin/a', commit: other }), 'taken');
  repo.git('branch', 'devin/theirs');
  t.equal(await deliver(mirror, { branch: 'devin/theirs', commit }), 'taken', 'even a fast-forward');
  const next = await commitOn(mirror, commit, { c: 'c' });
  t.equal(await deliver(mirror, { branch: 'devin/a', commit: next, expected: base }), 'taken');
  t.equal(await deliver(mirror, { branch: 'devin/a', commit: next, expected: commit }), 'delivered');
  t.equal(await deliver(mirror, { branch: 'devin/a', commit }), 'delivered', 'someone has built on it since');
  t.equal(repo.git('rev-parse', 'devin/a', 'devin/theirs'), `${next}\n${base}`);
  await t.rejects(deliver(mirror, { branch: 'main', commit, expected: base }), fault(/currently checked out/));
  t.equal(repo.git('status', '--porcelain'), '');
  repo.write({ '.git/hooks/pre-receive': '#!/bin/sh\necho "pushes are frozen" >&2; exit 1' });
  await t.rejects(deliver(mirror, { branch: 'devin/b', commit }), fault(/^Cannot push devin\/b .*pushes are frozen/));
});

t.test('a mirror that is deleted while in use is no verdict on the task', async (t) => {
  const [repo, env] = [makeRepo(), newHome()];
  const { mirror, commit } = await pinned(repo.path, undefined, env);
  const head = await commitOn(mirror, commit, { a: 'a' });
  const passing = { name: /^Error$/, message: /deleted while it was in use/ };
  rmSync(mirror.dir, { recursive: true });
  await pinned(repo.path, undefined, env);
  await t.rejects(isAncestor(mirror.under(undefined), commit, head), passing);
  await t.rejects(deliver(mirror, { branch: 'devin/a', commit: head }), passing);
});

t.test('a remote that is down for a while is waited for', async (t) => {
  const repo = makeRepo();
  let failures = 2;
  const intercept = (request, response) =>
    failures-- > 0 && (failures ? request.destroy() : response.writeHead(503).end());
  const { mirror, commit } = await pinned((await serveRepo(t, repo.path, { intercept })).url);
  failures = 2;
  t.equal(await deliver(mirror, { branch: 'devin/a', commit }), 'delivered');
});

t.test("a new mirror has the whole patience with a remote that has answered its task's last holder", async (t) => {
  const { url } = await serveRepo(t, makeRepo().path, { intercept: (_, response) => response.writeHead(503).end() });
  async function noticeFor(baseCommit) {
    const stop = new AbortController();
    const mirror = (await openMirror(url, newHome(), stop.signal)).forTask({ ...fold('a', [submitted()]), baseCommit });
    await hearingOutages(
      (notice) => stop.abort(notice),
      () => pin(mirror, undefined),
    ).catch(() => {});
    return stop.signal.reason;
  }
  t.match(await Promise.all([undefined, 'c0ffee'].map(noticeFor)), [/for up to 20s$/, /for up to 15m/]);
});

t.test('a token is read when it is used, goes to its own host alone, and is written nowhere', async (t) => {
  const repo = makeRepo();
  const server = await serveRepo(t, repo.path, { token: 'first+t0ken' });
  await t.rejects(pinned(server.url), fault(/put a token for http:\/\/127.0.0.1:\d+ in OPAV_GIT_CREDENTIALS/));
  const [file, config, store] = ['credentials', 'config', 'store'].map((name) => join(scratch(), name));
  const offer = (token) => writeFileSync(file, `${server.origin.replace('//', `//bot:${token}@`)}\r\n`);
  offer(server.token);
  writeFileSync(config, `[credential]\nhelper = store --file ${store}\n`);
  const env = newHome({ OPAV_GIT_CREDENTIALS_FILE: file, GIT_CONFIG_GLOBAL: config });
  const { mirror, commit } = await pinned(server.url, undefined, env);
  server.token = 'second-t0ken';
  offer(server.token);
  t.equal(await deliver(mirror, { branch: 'devin/a', commit }), 'delivered');
  t.throws(() => execFileSync('grep', ['-rs', 't0ken', env.OPAV_HOME, store]), { stdout: Buffer.alloc(0) });

  const elsewhere = await serveRepo(t, repo.path, { token: 'another' });
  server.intercept = (request, response) => response.writeHead(302, { location: elsewhere.origin + request.url }).end();
  await t.rejects(pin(mirror), { name: 'OpavError' });
  await t.rejects(pinned(elsewhere.url, undefined, env), { name: 'OpavError' });
  t.same(elsewhere.passwords, []);
  const error = await pinned(elsewhere.url.replace('//', '//bot:wrong-t0ken@')).catch((error) => error);
  t.same([error.name, error.message.includes('t0ken'), elsewhere.passwords], ['OpavError', false, ['wrong-t0ken']]);
});

t.test('a text is found in a commit, over several lines too', async (t) => {
  const { mirror, commit } = await pinned(
    makeRepo({ 'test/key pair': 'one.*\ntwo\n', half: 'one.*\n', other: 'one' }).path,
  );
  t.same(await filesContaining(mirror, commit, 'one.*'), ['half', 'test/key pair']);
  t.same(await filesContaining(mirror, commit, 'one.*\ntwo'), ['test/key pair']);
  t.same(await filesContaining(mirror, commit, 'three'), []);
});
