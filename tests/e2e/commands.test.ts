import { spawn } from 'node:child_process';
import { once } from 'node:events';
import t from 'tap';
import { cleanEnv, startChild } from '../support/child.ts';
import { localOpav, taskFile } from '../support/local.ts';
import { call, edit, finish, plan, scriptedModel, shell } from '../support/model.ts';
import { FIX, makeRepo } from '../support/repo.ts';
import { OPAV } from '../support/stack.ts';
import { eventually } from '../support/wait.ts';

const model = await scriptedModel({ price: '3,15' });
t.teardown(() => model.close());
const opav = localOpav(t, { env: model.env });
await opav.start(['up']).printed(/is ready/);

const mend = edit('add.js', 'a - b', 'a + b');
const asking = [[plan(), call('ask', { question: 'Should it add?' })], mend, finish()];

t.test('run shows the plan, the steps, the cost and the checks, and keeps escapes off the terminal', async (t) => {
  model.script('show it all', [[plan(), shell("printf '\\033]0;title\\007oops'; exit 3 # \x1b[2J")], mend, finish()]);
  const { status, stdout } = await opav.run(['run', 'Mend add and show it all'], { cwd: makeRepo().path });
  t.equal(status, 0);
  t.match(
    stdout,
    /Plan\n.*✗ shell .*exit 3 · \$0\.\d+.*oops.*✓ edit +add\.js.*✓ test .*Branch +devin\/.*add\.js \| .*red → green/s,
  );
  t.notMatch(stdout, '\x1b');
});

t.test('a YAML task with --json prints events and then the Status', async (t) => {
  const repo = makeRepo();
  const yaml = `\ufeffid: from-yaml\r\ntask: Mend add\r\nsteps:\r\n  - ${JSON.stringify(FIX)}\r\n`;
  const args = ['run', '--repo', `${repo.path}/test`, '--file', taskFile(yaml, 'task.yml')];
  const { status, lines, last } = await opav.json(args);
  t.equal(status, 0);
  t.match(lines[0], { type: 'task.submitted', task: { repo: repo.path } });
  t.match(last, { id: 'from-yaml', status: 'succeeded', verification: { functional: { proved: true } } });
  t.same((await opav.json(['status', 'from-yaml'])).last, last);
  t.same((await opav.json(['logs', 'from-yaml'])).lines, lines.slice(0, -1));
  const isListed = async () => /from-yaml +succeeded .*Mend add/.test((await opav.run(['list'])).stdout);
  await t.resolves(eventually('the list to follow the log', isListed));
  t.match(await opav.run(args), { status: 0, stderr: /exists already/ });
  t.equal(repo.branches().length, 2);
});

t.test('a failed task exits 1, and its diff applies', async (t) => {
  const repo = makeRepo();
  const steps = [FIX, { action: 'shell', command: 'echo broken; false' }];
  const { status, stdout } = await opav.run(['run', '--file', '-'], {
    input: JSON.stringify({ id: 'fails', repo: repo.path, task: 'Mend add', steps }),
  });
  t.equal(status, 1);
  t.match(stdout, /opav diff fails/);
  repo.git('apply', taskFile((await opav.run(['diff', 'fails'])).stdout, 'work.diff'));
  t.equal(repo.git('diff', '--numstat'), '1\t1\tadd.js');
});

t.test('output that cannot be written is no success', async (t) => {
  const inShell = (script) => startChild('bash', ['-o', 'pipefail', '-c', script, OPAV], { env: opav.env }).done;
  t.match(await inShell('"$0" schema task >/dev/full'), {
    status: 1,
    stderr: /Cannot write to standard output.*ENOSPC/,
  });
  const unread = 'exec > >(:); wait $!; "$0"';
  t.match(await inShell(`${unread} schema task`), { status: 0 });
  const steps = [{ action: 'shell', command: 'tail -f /dev/null' }];
  await opav.run(['submit', '--file', taskFile({ id: 'unread', repo: makeRepo().path, task: 'Wait', steps })]);
  t.match(await inShell(`${unread} wait unread --json`), { status: 141 });
  await opav.run(['cancel', 'unread']);
});

t.test('a dirty work tree is left out unless asked for, and is never touched', async (t) => {
  const repo = makeRepo();
  repo.write({ 'staged.md': 'staged\n', 'new.md': 'new\n' });
  repo.git('add', 'staged.md');
  const before = repo.git('status', '--porcelain');
  const args = ['run', '--file', taskFile({ task: 'Mend add', steps: [FIX] })];
  const filesOf = ({ last }) => repo.git('diff', '--name-only', 'main', last.branch).split('\n');

  const plain = await opav.json(args, { cwd: repo.path });
  t.match(plain.stderr, /dirty \(2 paths.*--include-dirty/);
  t.same(filesOf(plain), ['add.js']);
  t.same(filesOf(await opav.json([...args, '--include-dirty'], { cwd: repo.path })), ['add.js', 'new.md', 'staged.md']);
  t.equal(repo.git('status', '--porcelain'), before);
});

t.test('with nobody to ask, a pause exits 3, and approve and wait finish the task', async (t) => {
  const chat = model.script('nobody here', asking);
  const paused = await opav.json(['run', 'Mend add with nobody here'], { cwd: makeRepo().path });
  t.equal(paused.status, 3);
  const { id, escalation } = paused.last;
  await eventually('it to be listed', async () => (await opav.run(['escalations'])).stdout.includes(escalation.id));
  t.equal((await opav.run(['tell', id, 'keep', 'it', 'small'])).status, 0);
  t.equal((await opav.run(['approve', escalation.id, '-m', 'Yes, it should'])).status, 0);
  t.match(await opav.run(['deny', escalation.id]), { status: 2, stderr: /already approved/ });
  t.equal((await opav.run(['wait', id])).status, 0);
  const { raw } = await chat.request(1);
  t.match(raw, 'Yes, it should');
  t.match(raw, 'keep it small');
});

t.test('on a terminal, run asks', async (t) => {
  const chat = model.script('at a terminal', asking);
  const env = cleanEnv({ ...opav.env, OPAV, SHELL: '/bin/sh' });
  const command = 'unset NODE_OPTIONS; "$OPAV" run Mend add at a terminal';
  const terminal = spawn('script', ['-qec', command, '/dev/null'], { env, cwd: makeRepo().path });
  const closed = once(terminal, 'close');
  let screen = '';
  terminal.stdout.on('data', (text) => (screen += text));
  await eventually('the question', () => /Should it add\?.*Approve\?/s.test(screen));
  terminal.stdin.write('maybe\nyes, go ahead\n');
  t.same(await closed, [0, null]);
  t.match((await chat.request(1)).raw, 'go ahead');
});

t.test('submit returns at once, and cancel ends the task', async (t) => {
  const task = { repo: makeRepo().path, task: 'Wait', steps: [{ action: 'shell', command: 'tail -f /dev/null' }] };
  const id = (await opav.run(['submit', '--file', taskFile(task)])).stdout.trim();
  const logs = opav.start(['logs', '-f', id]);
  t.equal((await opav.run(['cancel', id])).status, 0);
  t.match(await opav.json(['wait', id]), { status: 1, last: { status: 'cancelled' } });
  t.match(await logs.done, { status: 0, stdout: /cancelled/ });
});
