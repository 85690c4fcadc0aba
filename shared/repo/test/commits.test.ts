import t from 'tap';
import { makeRepo } from '../../../tests/support/repo.ts';
import { commitsSince, isAncestor, pin, readTree } from '../src/index.ts';
import { openWork, summary } from './fixture.ts';

t.jobs = 4;
const subjects = async ({ mirror, workspace }, ...bases) =>
  (await commitsSince(mirror, bases, workspace.head)).map(({ message }) => message.split('\n')[0]);

t.test('a checkpoint is rebuilt in a new sandbox from a new mirror', async (t) => {
  const repo = makeRepo();
  const first = await openWork(t, repo);
  await first.step('echo one >one; echo stray >stray');
  await first.workspace.commit(
    'feat: add one',
    first.workspace.uncommitted().filter(({ path }) => path === 'one'),
  );
  await first.step('rm -r test add.js; mkdir add.js; echo in >add.js/in; ln -s one test');
  const look = 'git log --format=%H; git status --porcelain; cat stray test add.js/in';
  const second = await openWork(t, repo, { from: first });
  t.equal(await second.sh(look), await first.sh(look));
  t.same(summary(second.workspace.uncommitted()), [
    'deleted add.js',
    'added add.js/in',
    'added stray',
    'added test',
    'deleted test/add.test.js',
  ]);
  await second.workspace.rollback(['stray']);
  t.equal(second.workspace.uncommitted().length, 4);
  await second.workspace.rollback();
  t.equal(await second.sh('git status --porcelain; ls'), 'add.js\none\npackage.json\ntest');
  await second.workspace.restore(first.workspace.checkpoint);
  t.equal(await second.sh(look), await first.sh(look));
});

t.test('commits made through the shell are rebuilt, amended, dropped or undone', async (t) => {
  const work = await openWork(t, makeRepo({ '.gitignore': '*.bin\n', a: 'a' }));
  const { step, sh, workspace, base } = work;
  const history = async (script) => (await step(script)) && workspace.shellHistory();
  t.equal(await history('git status; echo b >a; git stash -q; git stash pop'), undefined);
  const two = await history(
    'git commit -qam "fix: one" -m Why.; echo >x.bin; echo >.devin_state; git add -f x.bin .devin_state; git commit -qm "feat: two"',
  );
  t.same(
    two.commits.map(({ message, changes }) => [message, summary(changes)]),
    [
      ['fix: one\n\nWhy.', ['modified a']],
      ['feat: two', ['added x.bin']],
    ],
  );
  await workspace.adopt(two);
  t.same([await sh('git rev-parse HEAD; git status --porcelain'), workspace.uncommitted()], [workspace.head, []]);
  t.equal(await history('true'), undefined);

  await workspace.adopt(await history('git commit -q --amend -m "feat: second"'));
  t.same(await subjects(work, base), ['fix: one', 'feat: second']);
  t.equal(await history('git checkout -q HEAD~2'), undefined, 'a visit to an old commit');
  await workspace.adopt(await history('git checkout -q -; git reset -q --hard HEAD~1'));
  t.same([await subjects(work, base), workspace.uncommitted()], [['fix: one'], []]);

  await history('echo c >a; git commit -qam wip');
  await workspace.resetGit();
  t.equal(await sh('git log -1 --format=%s; git status --porcelain'), 'fix: one\n M a');
  t.match(await history('rm -rf .git; git init -q; git add a; git commit -qm anew'), {
    kind: 'unusable',
    reason: /lost the history/,
  });
  await workspace.resetGit();
  t.equal(await sh('git log -1 --format=%s; git status --porcelain'), 'fix: one\n M a');
});

t.test('a file that a commit untracks stays out of the work if it is ignored, and in it if not', async (t) => {
  const { step, sh, workspace } = await openWork(t, makeRepo({ 'local.cfg': '1', 'dist/a': '2', kept: '3' }));
  await step(`git rm -qr --cached local.cfg dist kept; printf 'local.cfg\\ndist/\\n' >.gitignore
    git add .gitignore; git commit -qm "chore: untrack the settings"`);
  await workspace.adopt(await workspace.shellHistory());
  t.same(summary(workspace.uncommitted()), ['added kept']);
  t.equal(await sh('cat local.cfg dist/a kept'), '123');
});

t.test('what set-up wrote over uncommitted work is listed, and can be committed', async (t) => {
  const repo = makeRepo({ lock: 'old\n' });
  const from = await openWork(t, repo);
  await from.step('echo mine >lock');
  const { step, workspace } = await openWork(t, repo, { from, setUp: 'echo new >lock' });
  t.same(await workspace.leftovers(), ['lock']);
  await step('git commit -qam "chore: update the lock file"');
  await workspace.adopt(await workspace.shellHistory());
  t.same([await workspace.leftovers(), workspace.uncommitted()], [[], []]);
});

t.test('work moves onto a base that has moved, and a conflict is left uncommitted', async (t) => {
  const repo = makeRepo({ a: 'a\n', b: 'b\n' });
  const work = await openWork(t, repo);
  const { step, sh, workspace, mirror } = work;
  const moved = async (files) => repo.commit(files) && (await pin(mirror)).commit;
  for (const name of ['a', 'b']) await step(`echo ours >${name}`).then(() => workspace.commit(`fix: mend ${name}`));
  const tip = await moved({ c: 'c\n' });
  t.same(await workspace.moveOnto(tip), []);
  t.same(await subjects(work, tip), ['fix: mend a', 'fix: mend b']);
  t.equal(await sh('git status --porcelain; git rev-parse HEAD~2; cat c'), `${tip}\nc`);

  const later = await moved({ b: 'theirs\n' });
  t.same(await workspace.moveOnto(later), ['b']);
  t.same(await subjects(work, later), ['fix: mend a']);
  await work.save();
  const elsewhere = await openWork(t, repo, { from: { ...work, base: later }, start: work.base });
  t.match(await elsewhere.sh('git status --porcelain; cat b'), /^ M b\n<{7} .*\nours\n={7}\ntheirs\n>{7}/);
});

t.test('a follow-up keeps what was delivered before', async (t) => {
  const repo = makeRepo({ a: 'a\n' });
  repo.git('checkout', '-qb', 'devin/a');
  const start = repo.commit({ earlier: 'x' });
  repo.git('checkout', '-q', 'main');
  const work = await openWork(t, repo, { start });
  await work.step('echo ours >a').then(() => work.workspace.commit('fix: mend a'));
  repo.commit({ c: 'c' });
  const { commit: tip } = await pin(work.mirror);
  t.same(await work.workspace.moveOnto(tip), []);
  t.ok(await isAncestor(work.mirror, start, work.workspace.head));
  t.same(await subjects(work, tip, start), ['fix: mend a']);
  t.same((await readTree(work.mirror, work.workspace.head)).paths, ['a', 'c', 'earlier']);
});
