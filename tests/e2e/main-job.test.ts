import { execFileSync } from 'node:child_process';
import { connect } from 'nats';
import t from 'tap';
import { serveRepo } from '../support/git-server.ts';
import { taskFile } from '../support/local.ts';
import { call, commit, edit, finish, plan, read, shell } from '../support/model.ts';
import { filesOf, MEND, outcomesOf, STOP, startPlayground, subjectsOf, TINY } from '../support/play.ts';
import { makeRepo } from '../support/repo.ts';

const { stack, model, play, supply, begin, decide } = await startPlayground(t);
t.jobs = 4;

const EXPRESS_APP = {
  'package.json': {
    name: 'shop',
    type: 'module',
    scripts: { test: 'node --test' },
    dependencies: { express: '5.1.0' },
  },
  'src/routes.js': `import express from 'express';\n\nexport const apiRoutes = express.Router();\n`,
  'src/app.js': `import express from 'express';
import { apiRoutes } from './routes.js';

export const app = express();
app.use('/api', apiRoutes);
`,
  'test/health.test.js': `import assert from 'node:assert';
import { once } from 'node:events';
import test from 'node:test';
import { app } from '../src/app.js';

test('reports its health', async (t) => {
  const server = app.listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  assert.equal((await fetch(\`http://127.0.0.1:\${server.address().port}/health\`)).status, 200);
});
`,
};

t.test('a ready plan runs from a file, and the checkout gains the branch and nothing else', async (t) => {
  const repo = makeRepo(EXPRESS_APP);
  const mount = "app.use('/api', apiRoutes);";
  const route = "app.get('/health', (req, res) => res.sendStatus(200));";
  const file = taskFile({
    task: 'Add a health route to the shop',
    steps: [
      { step: 1, action: 'shell', command: "grep -r 'express()' .", purpose: 'Find where the app is made' },
      { step: 2, action: 'edit', file: 'src/app.js', search: mount, replace: `${mount}\n${route}` },
      { step: 3, action: 'shell', command: 'npm test', purpose: 'See that nothing broke' },
    ],
  });
  const list =
    'find . -type f -not -path "./.git/objects/*" -not -path "./.git/*refs/heads/devin/*" -exec cksum {} + | sort';
  const snapshot = () => execFileSync('sh', ['-c', list], { cwd: repo.path, encoding: 'utf8' });
  const before = snapshot();
  const { status, stdout, stderr } = await stack.opav(['run', '--file', file], { cwd: repo.path });
  t.equal(status, 0, stdout + stderr);
  t.match(stdout, /red → green: .*reports its health/);
  const branch = 'devin/add-health-route-to-shop';
  t.same(repo.branches(), [branch, 'main']);
  t.same(filesOf({ repo, branch }), ['src/app.js']);
  t.same(subjectsOf({ repo, branch }), ['feat(app): add a health route to the shop']);
  t.equal(snapshot(), before);
});

t.test('a task from a stock NATS client has its premature finish sent back, and its result announced', async (t) => {
  const repo = makeRepo();
  const chat = model.script(t.name, [
    [plan(), read('add.js')],
    finish(),
    [edit('add.js', 'a - b', 'a + b'), commit('fix: add the two numbers')],
    finish(),
  ]);
  const nats = await connect({ servers: stack.nats.url });
  t.teardown(() => nats.close());
  const results = nats.subscribe('opav.results.stock')[Symbol.asyncIterator]();
  const task = { id: 'stock', repo: repo.path, task: t.name, checks: { test: 'node --test' } };
  nats.publish('opav.tasks.submit', JSON.stringify(task));
  const status = (await results.next()).value.json();
  t.has(status, { status: 'succeeded', verification: { functional: { proved: true } } });
  t.match(chat.requests[0].news, /add\.js.*Last commits\nchore: add the sample files/s);
  t.match(chat.requests[2].results[0], /changes nothing/);
  t.same(subjectsOf({ ...status, repo }), ['fix: add the two numbers']);
});

t.test('each result says what has changed, and a nested guide is shown once', async (t) => {
  const { told } = await play(
    [
      [
        plan(),
        shell('echo 1 >new.txt; rm old.txt; echo "# more" >>add.sh; sleep 600 &'),
        read('lib/deep/a.txt'),
        read('lib/deep/a.txt', { from: 1 }),
        edit('build/x', '', 'x'),
        shell('cat .devin_state'),
      ],
      STOP,
    ],
    { files: { 'old.txt': 'old', 'lib/deep/a.txt': 'a', 'lib/AGENTS.md': 'Use tabs.', '.gitignore': 'build/\n' } },
  );
  const [, changed, first, second, ignored, progress] = await told(1);
  t.match(changed, 'Changed: add.sh, new.txt (new), old.txt (deleted).\nRunning, by process id: 1 (');
  t.match(first, 'lib/AGENTS.md applies to the files under lib/:\nUse tabs.');
  t.notMatch(second, 'Use tabs.');
  t.match(ignored, 'Git ignores build/x');
  t.match(progress, /Mend the sum.*# Plan\n1\. Do the task/s);
});

t.test('a background process takes input, is waited for and is stopped', async (t) => {
  const op = (name, more = {}) => call('process', { op: name, id: 1, ...more });
  const { told } = await play([
    [
      plan(),
      shell('read name; echo "hello $name"; sleep 600', { background: true }),
      op('write', { input: 'Ada\n', until: 'hello' }),
      op('stop'),
      shell('grep -ls "^sleep" /proc/[0-9]*/cmdline | wc -l'),
    ],
    STOP,
  ]);
  const [, , greeted, stopped, left] = await told(1);
  t.match(greeted, /^hello Ada\n/);
  t.equal(stopped, 'Process 1 is stopped.');
  t.equal(left, '0\n');
});

t.test('rollback restores files and modes, and removes new files', async (t) => {
  const mess = shell('chmod 600 add.sh; echo x >>test/add.sh; touch new');
  const { told } = await play([[plan(), mess, call('rollback', {}), shell('stat -c %a add.sh; git status -s')], STOP]);
  t.equal((await told(1))[3], '644\n');
});

t.test('a stray file is listed once, and is delivered only if it is committed', async (t) => {
  const run = await play([
    [plan(), shell('touch kept.txt'), commit('docs: keep a note on sums'), MEND, shell('touch a.log b.log'), finish()],
    finish('Add the two numbers.', { discard: ['a.log'] }),
  ]);
  t.match((await run.told(1)).at(-1), 'never committed: a.log, b.log.');
  t.same(filesOf(run), ['add.sh', 'kept.txt']);
  t.match(subjectsOf(run)[1], /^fix: add the two numbers$/);
});

t.test('commits made with git are judged, and become the branch', async (t) => {
  const run = await play([
    [
      plan(),
      MEND,
      shell('echo "fix: fix bugs" >$TMPDIR/m; git commit -qa -F $TMPDIR/m'),
      shell('git commit -qam "fix: add instead of subtracting"'),
      finish(),
    ],
  ]);
  t.same(outcomesOf(run), ['ok', 'ok', 'commit-message', 'ok']);
  t.same(subjectsOf(run), ['fix: add instead of subtracting']);
});

t.test('commit names what set-up wrote, and the way that it gives commits it', async (t) => {
  const message = 'chore: add the lock file';
  const byGit = shell(`git add -f deps.lock; git commit -qm "${message}"`);
  const checks = { setup: 'echo 1 >deps.lock', test: 'true' };
  const script = [
    [plan('chore'), shell(checks.setup), commit(message)],
    [byGit, finish()],
  ];
  const run = await play(script, { checks, kind: 'chore' });
  t.match((await run.told(1))[2], /nothing to commit.*set-up wrote.*deps\.lock.*git add -f/s);
  t.same(filesOf(run), ['deps.lock']);
});

t.test('nothing is committed behind an edit that did not apply', async (t) => {
  const run = await play([[plan(), MEND, edit('test/add.sh', 'absent', 'x'), commit('fix: add the numbers')], STOP]);
  t.equal(outcomesOf(run)[3], 'failed-edit');
});

t.test('each supplied step is a commit, unless the plan makes its own', async (t) => {
  const note = {
    tool: 'edit',
    input: { file: 'NOTES.md', search: '', replace: 'Sums.\n', purpose: 'Explain the sums' },
  };
  const [each, own] = await Promise.all([supply([note, MEND]), supply([note, MEND, commit('fix: add the numbers')])]);
  t.match(subjectsOf(each), ['docs: explain the sums', /^\w+\(add\): mend the sum/]);
  t.same(subjectsOf(own), ['fix: add the numbers']);
});

t.test("a remote gets the branch, and someone else's branch of that name stays", async (t) => {
  const repo = makeRepo(TINY);
  repo.git('branch', 'devin/mend-remote-sum');
  const { url } = await serveRepo(t, repo.path);
  const run = await supply([MEND], { repo, url, task: 'Mend the remote sum' });
  t.equal(run.branch, 'devin/mend-remote-sum-2', run.reason);
  t.equal(repo.git('rev-parse', run.branch), run.state.verified.commit);
  t.equal(repo.git('rev-parse', 'devin/mend-remote-sum'), run.baseCommit);
});

t.test('a chore that changes nothing succeeds with no branch', async (t) => {
  const run = await supply([shell('true')], { kind: 'chore' });
  t.has(run, { status: 'succeeded', branch: null });
  t.same(run.repo.branches(), ['main']);
});

t.test('a follow-up goes on from the tip of the branch', async (t) => {
  const first = await supply([MEND]);
  const { repo, branch } = first;
  repo.commit({ 'later.txt': 'later' }, 'docs: write a later note');
  const next = await supply([edit('NOTES.md', '', 'Sums.\n')], { repo, branch });
  t.equal(next.branch, branch, next.reason);
  t.equal(repo.git('merge-base', first.commit, branch), first.commit);
  t.same(filesOf(next), ['NOTES.md', 'add.sh']);
  t.equal(repo.git('show', `${branch}:later.txt`), 'later');
});

t.test('a follow-up with no base does not merge in a branch that it may not have come from', async (t) => {
  const repo = makeRepo(TINY);
  repo.git('branch', 'release');
  repo.commit({ 'later.txt': 'later' });
  const { branch } = await supply([MEND], { repo, base: 'release' });
  const next = await supply([edit('NOTES.md', '', 'Sums.\n')], { repo, branch });
  t.equal(next.status, 'succeeded', next.reason);
  t.equal(repo.git('diff', '--name-only', 'release', branch), 'NOTES.md\nadd.sh');
});

t.test('work is put on a base that has moved, and verified again', async (t) => {
  const asked = await play([[plan(), MEND, STOP], finish()]);
  const tip = asked.repo.commit({ 'later.txt': 'later' });
  const run = await decide(asked, 'approve');
  t.equal(run.repo.git('rev-parse', `${run.branch}^`), tip);
  t.equal(run.baseCommit, tip);
  t.equal(run.state.verified.commit, run.commit);
});

t.test('a rewritten base costs a local repository no work, and is never pushed back to a remote', async (t) => {
  async function amendedUnder(more) {
    const asked = await play([[plan(), MEND, STOP], finish()], more);
    asked.repo.git('commit', '-q', '--amend', '-m', 'chore: reword the first commit');
    return { ...(await decide(asked, 'approve')), verifiedOn: asked.baseCommit };
  }
  const repo = makeRepo(TINY);
  const { url } = await serveRepo(t, repo.path);
  const [local, remote] = await Promise.all([amendedUnder({}), amendedUnder({ repo, url })]);
  t.equal(local.status, 'succeeded', local.reason);
  t.equal(local.repo.git('rev-parse', `${local.branch}^`), local.verifiedOn);
  t.match(remote, { status: 'failed', reason: /rewritten/ });
  t.same(repo.branches(), ['main']);
});

t.test('a conflict with the moved base goes back to the model, and its markers are never committed', async (t) => {
  const asked = await play([
    [plan(), MEND, shell('echo new >new.txt'), commit('fix: add the two numbers'), STOP],
    finish(),
    [read('add.sh'), finish()],
    [shell(`echo 'echo $(($1 + $2)) # sum' >add.sh`), finish('Add the two numbers.')],
  ]);
  asked.repo.commit({ 'add.sh': 'echo $(($1 - $2)) # sum\n' });
  const run = await decide(asked, 'approve');
  t.match((await run.told(2))[0], 'main has moved, and conflicts with the work in add.sh');
  t.match(await run.told(3), [/<<<<<<</, /Conflict markers are still in add.sh/]);
  t.same(filesOf(run), ['add.sh', 'new.txt']);
  t.equal(run.repo.git('show', `${run.branch}:add.sh`), 'echo $(($1 + $2)) # sum');
});

t.test('a message that the model has not read holds the delivery back', async (t) => {
  const { promise: id, resolve } = Promise.withResolvers();
  const late = async () => {
    await stack.client.tell(await id, 'Add a note too.');
    return [plan(), MEND, finish()];
  };
  const begun = await begin([late, finish()]);
  resolve(begun.id);
  t.same(outcomesOf(await stack.settled(begun.id)), ['ok', 'ok', 'unread-message']);
  t.match(begun.chat.requests[1].news, 'Add a note too.');
});
