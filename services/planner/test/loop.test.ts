import t from 'tap';
import { serve, streamAnswer } from '../../../tests/support/chat-server.ts';
import { call, finish, plan, scriptedModel, shell } from '../../../tests/support/model.ts';
import { startNats } from '../../../tests/support/nats.ts';
import { plannerRig } from './rig.ts';

const nats = await startNats();
const model = await scriptedModel({ price: '3,15' });
t.teardown(() => Promise.all([model.close(), nats.kill()]));

const tokensOf = (raw: string) => Math.ceil(Buffer.byteLength(raw) / 4);

function sharedStart(before: string, after: string): number {
  let at = 0;
  while (at < before.length && before[at] === after[at]) at++;
  return at;
}

t.test('1,000 steps stay inside a 32,000-token window, and repeat their prefix between compactions', async (t) => {
  const output = ({ command = '' }) => `${command}: a line of output\n`.repeat(1 + ((command.length * 7) % 23) * 2);
  const env = { ...model.env, OPAV_MODEL_PRICE: '0,0', OPAV_MODEL_CONTEXT: '32000' };
  const { submit } = await plannerRig(t, nats, env, output);
  const step = (turn: number) => shell(`step ${turn} ${'-'.repeat(turn % 23)}`);
  const chat = model.script('Long', ({ turn }) => (turn === 0 ? plan() : turn <= 1000 ? step(turn) : finish()));
  const task = await submit('Long');
  t.match(await task.settled(), { status: 'succeeded' });
  t.equal(task.log.state.steps, 1001);

  const largest = Math.max(...model.requests.map(({ raw, body }) => tokensOf(raw) + body.max_tokens));
  t.ok(largest <= 32_000, `the largest request and its allowance take ${largest} tokens`);

  const marks = task.log.events.filter(({ type }) => ['model.replied', 'model.compacted'].includes(type));
  const afterCompaction = marks.flatMap(({ type }, at) =>
    type === 'model.replied' ? [marks[at - 1]?.type !== type] : [],
  );
  let [sent, repeated] = [0, 0];
  for (const [turn, { raw }] of chat.requests.entries()) {
    if (afterCompaction[turn]) continue;
    sent += raw.length;
    repeated += sharedStart(chat.requests[turn - 1].raw, raw);
  }
  const compactions = task.eventsOf('model.compacted');
  const summaries = compactions.filter(({ summary }) => summary).length;
  t.ok(repeated / sent >= 0.95, `${((100 * repeated) / sent).toFixed(1)}% of the bytes repeat`);
  t.ok(summaries > 0 && summaries < compactions.length, `${summaries} of ${compactions.length} compactions summarise`);
  t.ok(compactions.length < 50, 'compactions come in batches');
  t.match(chat.requests.at(-1).raw, 'Do the task', 'the plan is still there');
});

t.test('a model that uses its whole allowance every time stops short of the cost limit', async (t) => {
  const { submit } = await plannerRig(t, nats, model.env);
  const greedy = (answer) => (request) => ({ ...answer, usage: { output: request.body.max_tokens } });
  const answers = { calls: { calls: [shell('ls')] }, malformed: { calls: [call('shell', '{"command":"l')] } };
  for (const [name, answer] of Object.entries(answers)) {
    for (const costUsd of [0.001, 0.03, 0.13, 0.3]) {
      const text = `Greedy ${name} ${costUsd}.`;
      const chat = model.script(text, greedy(answer));
      const billed = () =>
        chat.requests.reduce((sum, r) => sum + (tokensOf(r.raw) * 3 + r.body.max_tokens * 15) / 1e6, 0);
      const task = await submit(text, { costUsd });
      t.match(await task.settled(), { trigger: 'cost' }, text);
      t.ok(billed() <= costUsd, `$${billed().toFixed(4)} was billed`);
      t.ok(costUsd - billed() < 0.02, 'it does not pause early');
      t.equal(task.log.state.modelUsd.toFixed(8), billed().toFixed(8));
      if (name !== 'calls' || costUsd < 0.1) continue;
      t.match(await task.approve(), { trigger: 'cost' });
      t.ok(billed() > costUsd && billed() <= 2 * costUsd, 'approval grants the same amount again');
    }
  }
});

t.test('a rate limit is waited out for as long as the provider asks', async (t) => {
  const { submit } = await plannerRig(t, nats, model.env);
  model.script('Limited', [{ status: 429, headers: { 'retry-after': '1' } }, finish()]);
  const task = await submit('Limited');
  t.match(await task.settled(), { status: 'succeeded' });
  t.match(task.eventsOf('model.failed'), [{ retryInSeconds: 1, costUsd: 0 }]);
});

t.test('a bad key fails the task at the first call', async (t) => {
  const { submit } = await plannerRig(t, nats, model.env);
  const chat = model.script('Bad key', [{ status: 401 }, finish()]);
  t.match(await (await submit('Bad key')).settled(), { status: 'failed', reason: /401.*OPAV_MODEL_KEY/ });
  t.equal(chat.requests.length, 1);
});

t.test('a lasting outage pauses, and another planner goes on with the very same request', async (t) => {
  const { submit, planner, startPlanner } = await plannerRig(t, nats, { ...model.env, OPAV_MODEL_RETRIES: '1' });
  const chat = model.script('Outage', [plan(), { status: 503 }, { status: 500 }, finish()]);
  const task = await submit('Outage');
  t.match(await task.settled(), { trigger: 'repeated_error', details: { attempts: [/503/, /500/] } });

  await planner.stop();
  const bare = await startPlanner({});
  t.match(await task.approve(), { summary: /No model is set/ }, 'a planner without settings does not lose it');
  await bare.stop();
  await startPlanner();
  t.match(await task.approve(), { status: 'succeeded' });
  t.equal(chat.requests[3].raw, chat.requests[1].raw);
});

t.test('a conversation goes to another provider only with consent', async (t) => {
  const { submit, planner, startPlanner } = await plannerRig(t, nats, { ...model.env, OPAV_MODEL_RETRIES: '0' });
  model.script('Private', [plan(), { status: 503 }, finish()]);
  const task = await submit('Private');
  await task.settled();
  let requests = 0;
  const hosted = await serve((_, response) => response.writeHead(503).end(`${++requests}`));
  t.teardown(hosted.close);
  await planner.stop();
  await startPlanner({ ANTHROPIC_API_KEY: 'key', OPAV_MODEL_URL: hosted.url, OPAV_MODEL_RETRIES: '0' });
  t.match(await task.approve(), { trigger: 'question', summary: /has used compatible\/.* now set to anthropic\// });
  t.equal(requests, 0);
  t.match(await task.approve(), { trigger: 'repeated_error' });
  t.equal(requests, 1);
});

/** A task that outgrows its window. `summarise` answers each request for a summary. */
async function crowdedTask(t, text, summarise) {
  let turn = 0;
  const server = await serve((raw, response) => {
    if (!JSON.parse(raw).tools) return summarise(response, raw, turn);
    return streamAnswer(response, raw, turn, { calls: [turn++ < 80 ? shell(`step ${turn}`) : finish()] });
  });
  t.teardown(server.close);
  const { submit } = await plannerRig(t, nats, {
    ...model.env,
    OPAV_MODEL_URL: server.url,
    OPAV_MODEL_CONTEXT: '6000',
  });
  return submit(text);
}

t.test('a summary is waited for through a rate limit', async (t) => {
  let refusals = 0;
  const task = await crowdedTask(t, 'Crowded', (response, raw, turn) => {
    if (refusals++ < 2) return response.writeHead(429).end();
    return streamAnswer(response, raw, turn, { text: 'In my own words' });
  });
  t.match(await task.settled(), { status: 'succeeded' });
  t.equal(task.eventsOf('model.compacted').find(({ summary }) => summary)?.summary, 'In my own words');
});

t.test('a summary that a content filter blocks is done without', async (t) => {
  const task = await crowdedTask(t, 'Filtered', (response) =>
    response.writeHead(400).end('{"error":{"message":"Output blocked by content filtering policy"}}'),
  );
  t.match(await task.settled(), { status: 'succeeded' });
  t.match(task.eventsOf('model.failed')[0].reason, 'content filtering');
});

t.test('a call that its planner did not see out is charged at its reservation', async (t) => {
  const { submit, planner, startPlanner } = await plannerRig(t, nats, model.env);
  const chat = model.script('Lost', () => (chat.requests.length === 1 ? new Promise(() => {}) : finish()));
  const task = await submit('Lost');
  await chat.request(0);
  await planner.stop();
  await startPlanner();
  t.match(await task.settled(), { status: 'succeeded' });
  t.match(task.eventsOf('model.failed'), [{ costUsd: task.eventsOf('model.reserved')[0].usd }]);
});

t.test('a model that only talks is reminded, then paused, and hears the human', async (t) => {
  const { submit } = await plannerRig(t, nats, model.env);
  const chat = model.script('Talk', ({ news }) => (news.includes('Just finish') ? finish() : { text: 'Hmm.' }));
  const task = await submit('Talk');
  t.match(await task.settled(), { trigger: 'repeated_error', summary: /5 times/ });
  t.match(chat.requests[1].news, 'called no tool');
  t.match(await task.approve('Just finish'), { status: 'succeeded' });
  t.equal(chat.requests.length, 6);
});

/** A server that counts a token for every two bytes, names no size when it refuses, and writes no summary. */
async function narrowServer(t, window: number, steps: number) {
  let turn = 0;
  const server = await serve((raw, response) => {
    const { tools, max_tokens } = JSON.parse(raw);
    const input = Math.ceil(raw.length / 2);
    if (!tools) throw new Error('No summaries here');
    if (input + max_tokens > window) throw new Error('The prompt is too long');
    streamAnswer(response, raw, turn, { calls: [turn++ < steps ? shell(`step ${turn}`) : finish()], usage: { input } });
  });
  t.teardown(server.close);
  return { ...model.env, OPAV_MODEL_URL: server.url };
}

t.test('a window that is smaller than assumed is learnt from refusals, with no help from the model', async (t) => {
  const { submit } = await plannerRig(t, nats, await narrowServer(t, 12_000, 80), () => 'output\n'.repeat(150));
  const task = await submit('Narrow');
  t.match(await task.settled(), { status: 'succeeded' });
  t.ok(task.eventsOf('model.compacted').some(({ summary }) => summary?.includes('step 1')));
});

t.test('a task that can never fit fails with the remedy', async (t) => {
  const { submit } = await plannerRig(t, nats, await narrowServer(t, 1000, 1));
  t.match(await (await submit('Too narrow')).settled(), {
    status: 'failed',
    reason: /does not fit the context window/,
  });
});
