import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { shellQuote } from '@opav/protocol';
import * as fc from 'fast-check';
import t from 'tap';
import { makeRepo } from '../../../tests/support/repo.ts';
import { permissionChanges, readChanges, readTree } from '../src/index.ts';
import { openWork, summary } from './fixture.ts';

t.jobs = 4;

t.test('a sandbox gets a clean checkout with recent history and nothing later', async (t) => {
  const repo = makeRepo();
  const stream = Array.from(
    { length: 120 },
    (_, n) =>
      `commit refs/heads/main\ncommitter t <t@t> 1 +0000\ndata 1\nx\n${n ? '' : 'from refs/heads/main^0\n'}M 644 inline n\ndata <<.\n${n}\n.\n`,
  );
  execFileSync('git', ['fast-import', '--quiet'], { cwd: repo.path, input: stream.join('\n') });
  const { sh, workspace } = await openWork(t, repo, { from: { base: 'main~1', workspace: {} } });
  t.equal(await sh('git status --porcelain; git remote; git fsck 2>&1; git rev-list --count HEAD; cat n'), '100\n118');
  await t.rejects(sh(`git cat-file -e ${repo.git('rev-parse', 'main')}`));
  t.same((await workspace.capture({ thorough: true })).changes, []);
});

t.test('conversions and odd names do not alter untouched files', async (t) => {
  const repo = makeRepo({ 'crlf.txt': 'a\r\nb\r\n', 'lf.bat': 'a\nb\n', 'id.c': '$Id$\n' });
  writeFileSync(Buffer.concat([Buffer.from(`${repo.path}/caf`), Buffer.from([0xe9])]), 'latin');
  repo.commit({});
  repo.write({ '.gitattributes': '* text=auto\n*.bat eol=crlf\n*.c ident\n' });
  repo.git('add', '.gitattributes');
  repo.git('commit', '-qm', 'attributes');
  const { step, sh } = await openWork(t, repo);
  t.equal(await sh('touch *; git status --porcelain'), '');
  const { files, changes } = await step(`printf 'c\\r\\n' >>crlf.txt`);
  t.same(files, ['modified crlf.txt']);
  t.same([String(await changes[0].before()), String(await changes[0].after())], ['a\r\nb\r\n', 'a\r\nb\r\nc\r\n']);
});

t.test('nothing that the model does to git hides a change', async (t) => {
  const { step, sh, workspace } = await openWork(t, makeRepo());
  const tricks = [
    'git update-index --assume-unchanged add.js',
    'echo "*" >.git/info/exclude; echo "* filter=x" >.git/info/attributes; git config filter.x.clean true',
    'git config core.worktree /tmp; echo junk >.git/index; touch .git/index.lock',
    'rm -rf .git',
  ];
  for (const [n, trick] of tricks.entries()) {
    t.same((await step(`${trick}; echo ${n} >>add.js; echo >new${n}`)).files, ['modified add.js', `added new${n}`]);
    await workspace.commit(`feat: add number ${n}`);
    t.equal(await sh('git rev-parse HEAD'), workspace.head);
  }
  t.equal(await sh('git status --porcelain; git log --format=%s -1'), 'feat: add number 3');
  const nested =
    'git init -q sub; echo >sub/a; git -C sub add a; git -C sub commit -qm a; mkdir .GIT; echo >.GIT/config';
  t.same((await step(nested)).files, ['added sub/a']);
  t.same((await step('mv test /tmp/moved; ln -s /tmp/moved test')).files, ['added test', 'deleted test/add.test.js']);
  t.same((await step('echo >test/outside; mkfifo pipe; echo >.devin_state; echo >$TMPDIR/a')).checkpoint, undefined);
});

t.test('ignored files and what set-up left are no part of the work', async (t) => {
  const repo = makeRepo({ 'dist/kept.js': 'kept', 'lock.json': 'old', 'run.sh': 'x' });
  repo.commit({ '.gitignore': 'dist/\n.env\n' });
  const setUp =
    'mkdir -p node_modules/a out; echo >node_modules/a/i.js; echo >out/gen; echo new >lock.json; chmod 600 run.sh';
  const { step, sh, workspace } = await openWork(t, repo, { setUp });
  t.match(await workspace.capture({ thorough: true }), { changes: { length: 0 } });
  const { files, ignored, checkpoint } = await step(
    'echo >.env; echo >dist/new.js; echo >dist/kept.js; touch out/gen run.sh',
  );
  t.same([files, ignored.sort(), checkpoint.modes], [['modified dist/kept.js'], ['.env', 'dist/new.js'], []]);
  t.same((await step('echo mine >lock.json; echo >out/mine')).files, ['modified lock.json', 'added out/mine']);
  await step('rm .gitignore');
  await workspace.rollback();
  t.equal(await sh('ls .env dist/new.js out/* node_modules/a/*'), '.env\ndist/new.js\nnode_modules/a/i.js\nout/gen');
});

t.test('an executable bit from set-up is no part of an edit, unless git commits it', async (t) => {
  const { step, workspace } = await openWork(t, makeRepo({ bin: 'a', other: 'b' }), { setUp: 'chmod +x bin' });
  const modes = () => workspace.uncommitted().map(({ path, to }) => `${path} ${to.mode}`);
  t.same([await workspace.leftovers(), workspace.flippedBySetUp()], [[], ['bin']]);
  await step('echo more >>bin; chmod +x other');
  t.same(modes(), ['bin 100644', 'other 100755']);
  await step('git commit -qam "fix: make both executable"');
  await workspace.adopt(await workspace.shellHistory());
  await step('touch bin');
  t.same([modes(), workspace.flippedBySetUp()], [[], []]);
});

t.test('what Cargo builds is no work, though the repository forgets to ignore it', async (t) => {
  const { step } = await openWork(t, makeRepo());
  const { files } = await step('mkdir -p target/debug; touch target/{debug/app,CACHEDIR.TAG,linux.rs}');
  t.same(files, ['added target/linux.rs']);
});

t.test('a capture that is not accepted reaches no disk, and comes again', async (t) => {
  const { sh, workspace, mirror, save } = await openWork(t, makeRepo());
  await sh('echo hunter2 >leak');
  const [{ id }] = (await workspace.capture()).changes;
  t.equal(await save(), undefined);
  t.not((await mirror.attempt(['cat-file', '-e', id])).exitCode, 0);
  t.same(summary((await workspace.capture()).changes), ['added leak']);
  await workspace.restore(workspace.checkpoint, ['leak']);
  t.equal(await sh('git status --porcelain'), '');
});

t.test('what is past a limit is left out with a remedy, and the rest is kept', async (t) => {
  const { step, sh, workspace } = await openWork(t, makeRepo());
  const { files, problems } = await step(
    'truncate -s 2G huge; mkdir many; (cd many; seq 10001 | xargs touch); echo >>add.js',
  );
  t.same(files, ['modified add.js']);
  t.match(problems, [
    /^many is left out.*more than 10000 files.*\.gitignore/,
    /^huge is left out.*2048 MiB.*limit for a file is 25 MiB/,
  ]);
  await workspace.rollback();
  t.equal(await sh('ls'), 'add.js\npackage.json\ntest');
});

t.test('real modes are recorded, restored elsewhere and rolled back', async (t) => {
  const repo = makeRepo({ a: 'a', b: 'b', c: 'c', 'run.sh': '#!/bin/sh' });
  const first = await openWork(t, repo);
  await first.step('chmod 600 a; chmod -x run.sh; chmod 0 b; echo >new; chmod 700 new');
  await first.workspace.commit('fix: tighten the modes');
  const checkpoint = await first.save();
  const changes = await readChanges(first.mirror, first.base, checkpoint.head);
  t.same(permissionChanges(await readTree(first.mirror, first.base), changes, checkpoint).map(Object.values), [
    ['run.sh', '755', '644'],
    ['a', '644', '600'],
    ['b', '644', '000'],
  ]);
  const { sh, workspace, save } = await openWork(t, repo, { from: first });
  t.equal(await sh('stat -c %a a b c new run.sh | xargs'), '600 0 644 700 644');
  await workspace.rollback();
  t.equal(await sh('stat -c %a a b c new run.sh | xargs'), '644 644 644 755 644');
  t.same((await save()).modes, []);
});

t.test('after any file operations, the hints give the tree that git itself would add', async (t) => {
  const { step, sh, workspace, mirror, base } = await openWork(t, makeRepo({ 'a/a': '1', 'a/b/x.log': '2', b: '3' }));
  const path = fc
    .array(fc.constantFrom('a', 'b', 'x.log', 'é [1]'), { minLength: 1, maxLength: 3 })
    .map((names) => shellQuote(names.join('/')));
  const rule = fc.constantFrom('*.log', '!x.log', 'a/', '!a/', '/b', '!b', 'a/**/b', '*', '!*/', 'é \\[1]');
  const operation = fc.oneof(
    fc.tuple(path, fc.nat(9)).map(([to, n]) => `mkdir -p "$(dirname ${to})"; echo ${n} >${to}`),
    fc.tuple(path, rule).map(([at, rule]) => `echo '${rule}' >>"$(dirname ${at})/.gitignore"`),
    fc.tuple(path, path).map(([from, to]) => `mv -T ${from} ${to}`),
    path.map((at) => `rm -rf ${at}`),
    path.map((at) => `chmod u+x ${at}`),
    path.map((at) => `ln -s nowhere ${at}`),
  );
  const byGit = 'export GIT_INDEX_FILE=/tmp/index; rm -f /tmp/index; git read-tree HEAD; git add -A; git write-tree';
  const property = fc.asyncProperty(
    fc.array(fc.array(operation, { minLength: 1, maxLength: 6 }), { minLength: 3, maxLength: 5 }),
    async (steps) => {
      await sh('git clean -qfdx; git reset -q --hard');
      await workspace.rollback();
      for (const operations of steps) {
        await step(`{ ${operations.join('; ')}; } 2>/dev/null || true`);
        if ((await sh(`{ ${byGit}; } 2>/dev/null`)) !== workspace.tree) return false;
      }
      const listed = summary(workspace.uncommitted()).sort().join();
      if (
        listed !==
        summary(await readChanges(mirror, base, workspace.tree))
          .sort()
          .join()
      )
        return false;
      await workspace.rollback();
      return (await sh('git status --porcelain')) === '';
    },
  );
  await t.resolves(
    fc.assert(property, { seed: Number(process.env.SEED ?? 7), numRuns: Number(process.env.RUNS ?? 15) }),
  );
});
