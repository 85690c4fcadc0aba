import { hash } from 'node:crypto';
import { existsSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { openTrialSandbox } from '@opav/sandbox';
import t from 'tap';
import { serveRepo } from '../../../tests/support/git-server.ts';
import { makeRepo } from '../../../tests/support/repo.ts';
import { expireMirrors } from '../src/expiry.ts';
import { checkOut } from '../src/index.ts';
import { seedFor } from '../src/workspace/seed.ts';
import { commitOn, newHome, openWork, pinned } from './fixture.ts';

const ATTRIBUTES = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };
const pointerTo = (text) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${hash('sha256', text)}\nsize ${text.length}\n`;
const declare = (urls) =>
  Object.entries(urls)
    .map(([path, url]) => `[submodule "${path}"]\npath = ${path}\nurl = ${url}\n`)
    .join('');

/** Commits submodules, each as `[url, commit]`, without cloning them. */
function link(repo, submodules) {
  const entries = Object.entries(submodules);
  repo.commit({ '.gitmodules': declare(Object.fromEntries(entries.map(([path, [url]]) => [path, url]))) });
  for (const [path, [, commit]] of entries)
    repo.git('update-index', '--add', '--cacheinfo', `160000,${commit},${path}`);
  repo.git('commit', '-qm', 'chore: add submodules');
}

async function checkedOut(t, url, env = newHome(), change = undefined) {
  const sandbox = await openTrialSandbox();
  t.teardown(() => sandbox.destroy());
  const { mirror, commit: base } = await pinned(url, undefined, env);
  const missing = await checkOut(mirror, sandbox, { base, head: change && (await commitOn(mirror, base, change)) });
  return { missing, sh: async (script) => String((await sandbox.capture(script, { mergeOutput: true })).stdout) };
}

t.test("a local repository's submodules are there, nested ones too, and are no part of the work", async (t) => {
  const [inner, library, repo] = [makeRepo({ 'deep.txt': 'deep\n' }), makeRepo({ 'lib.txt': 'lib\n' }), makeRepo()];
  link(library, { inner: [inner.path, inner.git('rev-parse', 'HEAD')] });
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.path, 'vendor/a lib');
  repo.git('config', '-f', '.gitmodules', 'submodule.vendor/a lib.url', 'https://unreachable.invalid/lib.git');
  repo.commit({});
  const { sh, step } = await openWork(t, repo);
  t.equal(
    await sh('cat vendor/*/lib.txt vendor/*/inner/deep.txt; git submodule -q update --init; git status -s'),
    'lib\ndeep',
  );
  t.match(await step('echo more >> "vendor/a lib/lib.txt"'), { files: { length: 0 }, problems: [/is a submodule/] });
});

t.test('a deleted submodule comes back with a rollback, and so does one that was never filled', async (t) => {
  const [library, repo] = [makeRepo({ 'lib.txt': 'lib\n' }), makeRepo()];
  const commit = library.git('rev-parse', 'HEAD');
  link(repo, { 'vendor/lib': [library.path, commit], 'vendor/absent': ['/nonexistent', commit] });
  const { sh, step, workspace } = await openWork(t, repo);
  for (const [run, script] of [
    [step, 'rm -rf vendor'],
    [sh, 'rm -rf vendor/*; echo >vendor/lib'],
  ]) {
    await run(script);
    await workspace.rollback();
    t.equal(await sh('cat vendor/lib/lib.txt; git status -s'), 'lib');
    t.same((await workspace.capture({ thorough: true })).changes, []);
  }
});

t.test('a rebuild keeps the files of a submodule whose new commit is uncommitted', async (t) => {
  const [library, repo] = [makeRepo({ 'lib.txt': 'lib\n' }), makeRepo()];
  link(repo, { lib: [library.path, library.git('rev-parse', 'HEAD')] });
  const from = await openWork(t, repo);
  await from.step('git -C lib commit -q --allow-empty -m later; git commit -qam "chore: move the library"');
  await from.workspace.adopt(await from.workspace.shellHistory());
  await from.workspace.uncommit(from.base);
  await from.save();
  const { sh, workspace } = await openWork(t, repo, { from });
  t.match([await sh('cat lib/lib.txt'), workspace.uncommitted()], ['lib', [{ path: 'lib' }]]);
});

t.test('a remote gets its submodules with its token, and cannot name a path or a private host', async (t) => {
  const [repo, local] = [makeRepo({ 'first.txt': 'first\n' }), makeRepo()];
  const served = await serveRepo(t, repo.path, { token: 'open-sesame' });
  let strayed = 0;
  const other = await serveRepo(t, local.path, { intercept: () => void strayed++ });
  const [first, foreign] = [repo, local].map(({ git }) => git('rev-parse', 'HEAD'));
  link(repo, { old: ['../app.git', first], path: [local.path, foreign], host: [other.url, foreign] });
  const url = served.url.replace('//', '//user:open-sesame@');
  const allowing = newHome({ OPAV_DOMAINS: new URL(other.url).host });

  const { sh, missing } = await checkedOut(t, url, newHome(), { '.gitmodules': declare({ old: other.url }) });
  t.equal(await sh('cat old/first.txt; ls -A path host | wc -w; grep -r sesame .git old/.git'), 'first\n2\n');
  t.match(missing, [/path is empty.*a path on this machine/, /host is empty.*no public host/]);
  t.equal(strayed, 0);
  t.equal((await checkedOut(t, url, allowing)).missing.length, 1);
  t.same(other.passwords, []);
});

t.test('LFS content stands in for its pointer, through commits and rollbacks', async (t) => {
  const [content, oid] = ['real content\n', hash('sha256', 'real content\n')];
  const repo = makeRepo({ ...ATTRIBUTES, 'data/a b.bin': pointerTo(content), 'pointer.txt': pointerTo(content) });
  repo.write({ [`.git/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`]: content });
  const { sh, step, workspace } = await openWork(t, repo);
  t.equal(await sh('cat data/*; git status -s; head -c 7 pointer.txt'), `${content}version`);
  t.same(await workspace.leftovers(), []);
  t.same((await step('touch data/*; echo new > new.txt')).files, ['added new.txt']);
  await workspace.commit('feat: add a new file');
  t.equal(await sh('git status -s'), '');
  t.same((await step('rm data/*')).files, ['deleted data/a b.bin']);
  await workspace.rollback();
  t.equal(await sh('cat data/*'), content.trim());
  t.same((await workspace.capture({ thorough: true })).changes, []);
});

t.test('LFS content comes from the batch API, is checked, and takes no token to another host', async (t) => {
  const repo = makeRepo({ ...ATTRIBUTES, 'good.bin': pointerTo('good\n'), 'gone.bin': pointerTo('gone\n') });
  let stored = 'good\n';
  const storage = await serveRepo(t, repo.path, { intercept: (_, response) => response.end(stored) });
  async function intercept(request, response) {
    if (!request.url.endsWith('/acme/app.git/info/lfs/objects/batch')) return false;
    if (!request.headers.authorization) return response.writeHead(401).end();
    const answer = ({ oid }) =>
      oid === hash('sha256', 'good\n')
        ? { oid, actions: { download: { href: storage.origin } } }
        : { oid, error: { code: 404 } };
    return response.end(JSON.stringify({ objects: (await json(request)).objects.map(answer) }));
  }
  const url = (await serveRepo(t, repo.path, { intercept })).url.replace('//', '//user:open-sesame@');
  const { sh, missing } = await checkedOut(t, url);
  t.equal(await sh('cat good.bin; head -c 7 gone.bin'), 'good\nversion');
  t.match(missing, [/still pointers: gone.bin. Their content was not found/]);
  t.same(storage.passwords, []);
  stored = 'evil\n';
  t.match((await checkedOut(t, url)).missing, [/good.bin does not match its pointer/]);
});

t.test('an unused mirror expires, and one in use loses only what is old', async (t) => {
  const env = newHome();
  const age = (path, days) => utimesSync(path, Date.now() / 1000 - days * 86_400, Date.now() / 1000 - days * 86_400);
  const [unused, used] = [await pinned(makeRepo().path, undefined, env), await pinned(makeRepo().path, undefined, env)];
  const { dir } = used.mirror;
  const loose = (id) => join(dir, 'objects', id.slice(0, 2), id.slice(2));
  const [old, recent] = [
    await commitOn(used.mirror, used.commit, { a: '1' }),
    await commitOn(used.mirror, used.commit, { a: '2' }),
  ];
  const { file: seed } = await seedFor(used.mirror, used.commit);
  for (const path of [unused.mirror.dir, seed, join(dir, 'config'), loose(old), loose(used.commit)]) age(path, 30);
  await expireMirrors(env);
  t.equal(readdirSync(join(dir, '..')).length, 1);
  t.same([seed, loose(old), loose(recent), loose(used.commit)].map(existsSync), [false, false, true, true]);
});

t.test("under a policy, the operator's token fetches only the submodules that it lists", async (t) => {
  const [repo, other] = [makeRepo(), makeRepo({ 'private.txt': 'private\n' })];
  const served = await serveRepo(t, other.path, { token: 'open-sesame' });
  link(repo, { other: [served.url, other.git('rev-parse', 'HEAD')] });
  async function missingUnder(policy) {
    await using sandbox = await openTrialSandbox();
    const env = newHome({ OPAV_GIT_CREDENTIALS: served.origin.replace('//', '//me:open-sesame@') });
    const { mirror, commit: base } = await pinned(repo.path, undefined, env);
    return await checkOut(mirror.under(policy), sandbox, { base });
  }
  t.match(await missingUnder([repo.path]), [/other is empty/]);
  t.same(served.passwords, []);
  t.same(await missingUnder([repo.path, `${served.origin}/acme/*`]), []);
});

t.test('a mirror that was half deleted is made again', async (t) => {
  const [repo, env] = [makeRepo(), newHome()];
  const { mirror, commit } = await pinned(repo.path, undefined, env);
  rmSync(join(mirror.dir, 'HEAD'));
  t.equal((await pinned(repo.path, undefined, env)).commit, commit);
});
