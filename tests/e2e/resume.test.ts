import { once } from 'node:events';
import { createServer } from 'node:http';
import { openBus } from '@opav/bus';
import { connectSandboxes } from '@opav/sandbox';
import t from 'tap';
import { serveRepo } from '../support/git-server.ts';
import { commit, edit, finish, plan, shell } from '../support/model.ts';
import { asStep, filesOf, MEND, outcomesOf, STOP, startPlayground, TINY } from '../support/play.ts';
import { makeRepo } from '../support/repo.ts';
import { scratch } from '../support/scratch.ts';
import { eventually } from '../support/wait.ts';

/** Counts the runs of each command. The first run gets no answer, and so is still going when the executor dies. */
const runs = new Map();
const counter = createServer(({ url }, response) => {
  runs.set(url, (runs.get(url) ?? 0) + 1);
  if (runs.get(url) > 1) response.end();
});
await once(counter.listen(0, '127.0.0.1'), 'listening');
t.teardown(() => counter.close().closeAllConnections());
const { port } = counter.address();
const counted = (name) =>
  shell(
    `echo ran >>runs.txt; exec 3<>/dev/tcp/127.0.0.1/${port}; printf 'GET /${name} HTTP/1.0\\r\\n\\r\\n' >&3; read <&3`,
  );

const { stack, begin, play, decide } = await startPlayground(t, { OPAV_DOMAINS: `127.0.0.1:${port}` });

t.test('an executor with an empty disk takes over whatever a killed one was doing', async (t) => {
  const pushed = makeRepo(TINY);
  let pushes = 0;
  const intercept = ({ url }) => url.endsWith('/git-receive-pack') && ++pushes === 1;
  const { url } = await serveRepo(t, pushed.path, { intercept });
  const key = shell(`printf 'ghp_%s\\n' "$(echo sample | sha256sum | base64 | head -c 36)" >test/key.txt`);
  const [byModel, supplied, pushing, paused, withheld] = await Promise.all([
    begin([
      [plan(), MEND, shell('chmod 600 test/add.sh'), counted('model')],
      shell('ls; stat -c %a test/add.sh; git status -s'),
      STOP,
    ]),
    begin([], { steps: [MEND, counted('supplied')].map(asStep) }),
    begin([], { steps: [asStep(MEND)], repo: pushed, url }),
    play([[plan(), MEND, commit('fix: add the two numbers'), edit('.env.example', '', 'A=1\n'), finish()]]),
    play([[plan(), key], STOP]),
  ]);
  await eventually('every task to be under way', () => runs.size === 2 && pushes === 1);
  stack.services.executor.kill('SIGKILL');
  await stack.start('executor', { OPAV_HOME: scratch('home') });

  await stack.settled(byModel.id);
  t.match((await byModel.told(1))[3], /^Interrupted\..*not run again.*The sandbox was rebuilt.*stashes.*are gone/s);
  t.same(await byModel.told(2), ['add.sh\ntest\n600\n M add.sh\n']);
  t.equal(runs.get('/model'), 1);

  const { branch } = await stack.settled(supplied.id);
  t.equal(runs.get('/supplied'), 2);
  t.equal(supplied.repo.git('show', `${branch}:runs.txt`), 'ran');

  const delivered = await stack.settled(pushing.id);
  t.same(pushed.branches(), [delivered.branch, 'main']);
  t.equal(pushed.git('rev-parse', delivered.branch), delivered.state.verified.commit);

  t.same(filesOf(await decide(paused, 'approve')), ['.env.example', 'add.sh']);
  const lost = await decide(withheld, 'approve');
  t.same(outcomesOf(lost), ['ok', 'interrupted']);
  t.match((await lost.told(1))[1], 'Make them again');
});

t.test('the model hears in plain words of a kill, a file past the limit and a lost sandbox', async (t) => {
  const limits = { processSeconds: 8 };
  const [killed, large, lost] = await Promise.all([
    play([[plan(), shell('echo so far; sleep 600')], STOP], { limits }),
    play([[plan(), shell('truncate -s 2G big.bin; echo 1 >small.txt')], STOP]),
    begin([[plan(), MEND, counted('lost')], finish()]),
  ]);
  t.match((await killed.told(1))[1], /^so far\nKilled at the limit of 8 seconds.*sleep 600/s);
  t.match((await large.told(1))[1], /Changed: small.txt \(new\).*big.bin is left out of the work: it has 2048 MiB/s);

  await eventually('the command to start', () => runs.has('/lost'));
  const bus = await openBus(stack.env, 'tests');
  t.teardown(() => bus[Symbol.asyncDispose]());
  await (await connectSandboxes({ ...process.env, ...stack.env }, bus.installation)).destroyAll(lost.id, 'work');
  t.match((await lost.told(1))[2], /^Interrupted\. The sandbox is gone.*rebuilt/s);
  t.same(filesOf({ ...(await stack.settled(lost.id)), ...lost }), ['add.sh']);
});

t.test('a pause that is over before the executor has heard of it costs no sandbox', async (t) => {
  const decided = Promise.withResolvers();
  const look = () => decided.promise.then(() => shell('cat /tmp/mark'));
  const { id, told } = await begin([[plan(), shell('echo kept >/tmp/mark')], look, STOP]);
  await told(1);
  stack.services.executor.kill('SIGSTOP');
  using log = await stack.client.watch(id);
  await log.raise({ trigger: 'question', summary: 'Go on?', details: {}, covers: [] });
  await stack.client.decide({ escalation: log.state.open.escalation.id, decision: 'approve' });
  stack.services.executor.kill('SIGCONT');
  decided.resolve();
  t.match(await told(2), [/^kept\n/]);
  await stack.settled(id);
});

t.test('a paused task outlasts the death of every service and of NATS', async (t) => {
  const paused = await play([[plan(), MEND, edit('.env.example', '', 'A=1\n'), finish()]]);
  t.equal(paused.status, 'paused');
  await stack.crashAndRestart();
  t.same(filesOf(await decide(paused, 'approve')), ['.env.example', 'add.sh']);
});
