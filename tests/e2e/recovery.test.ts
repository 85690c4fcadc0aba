import { subjects } from '@opav/protocol';
import t from 'tap';
import { serveRepo } from '../support/git-server.ts';
import { call, edit, finish, plan, scriptedModel, shell } from '../support/model.ts';
import { BUGGY, FIX, makeRepo } from '../support/repo.ts';
import { startStack } from '../support/stack.ts';

const model = await scriptedModel();
t.teardown(model.close);
const stack = await startStack(t, { env: model.env });

t.test('a paused task survives the death of everything, and its token is in no event', async (t) => {
  const repo = makeRepo(BUGGY);
  const { url } = await serveRepo(t, repo.path, { token: 'token-of-the-submitter' });
  const chat = model.script('Mend add', [
    [plan(), edit(FIX.file, FIX.search, FIX.replace), call('ask', { question: 'Shall I go on?' })],
    shell('cat add.js'),
    finish('Mended.', { message: 'fix: add the two numbers' }),
  ]);
  const paused = await stack.run({ repo: url.replace('//', '//me:token-of-the-submitter@'), task: 'Mend add' });
  t.match(paused, { status: 'paused', repo: url });

  await stack.crashAndRestart();
  const done = await stack.decide(paused, 'approve', 'Go on');
  t.match(done, { status: 'succeeded', verification: { functional: { proved: true } } });
  t.match((await chat.request(2)).results[0], 'a + b', 'the uncommitted edit came back');
  t.equal(repo.git('rev-parse', done.branch), done.commit);
  t.notMatch(JSON.stringify(done.events) + stack.logs(), 'token-of-the-submitter');
});

t.test('a task that is too large or too deep is rejected under its id', async (t) => {
  const payloads = {
    large: [JSON.stringify({ id: 'large', repo: '/r', task: 'x'.repeat(950_000) }), /the limit is 900000/],
    deep: [`{"id":"deep","repo":"/r","task":"x","steps":${'['.repeat(300_000)}${']'.repeat(300_000)}}`, /steps.0/],
    many: [JSON.stringify({ id: 'many', repo: '/r', task: 'x', steps: Array(200_000).fill(0) }), /steps/],
  };
  for (const [id, [payload, reason]] of Object.entries(payloads)) {
    await stack.client.bus.jetstream.publish(subjects.submit, payload, { timeout: 30_000 });
    t.match(await stack.client.result(id), { status: 'rejected', reason }, id);
  }
});
