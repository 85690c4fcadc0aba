import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { connectClient } from '@opav/bus';
import { Webhook } from 'standardwebhooks';
import t from 'tap';
import { serviceInProcess, submitted } from '../../../tests/support/in-process.ts';
import { patiently, startNats } from '../../../tests/support/nats.ts';
import { eventually } from '../../../tests/support/wait.ts';
import { start } from '../src/index.ts';

const SECRET = `whsec_${Buffer.from('a key that only these tests use').toString('base64')}`;

/** A NATS, and a receiver whose answers `respond` may change. */
async function setUp(t, respond = (_request, _response) => {}) {
  const requests = [];
  const server = createServer(async (message, response) => {
    const request = { path: message.url, headers: message.headers, raw: await text(message), at: Date.now() };
    respond(request, response);
    requests.push({ ...request, body: JSON.parse(request.raw), status: response.statusCode });
    response.end('ok');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const nats = await startNats();
  const client = await connectClient({ OPAV_NATS_URL: nats.url });
  t.teardown(async () => {
    server.close();
    await client.close();
    await nats.kill();
  });
  return {
    client,
    requests,
    webhook: { OPAV_WEBHOOK_URL: `${url}/hook`, OPAV_WEBHOOK_SECRET: SECRET },
    slack: { OPAV_SLACK_URL: `${url}/slack` },
    delivered: (what, matches) => eventually(what, () => requests.find((one) => one.status === 200 && matches(one))),
    async serve(env) {
      const service = await serviceInProcess(t, 'escalation', nats, env);
      await start(service);
      return service;
    },
    async pause(id, summary = 'Which?') {
      using log = await client.bus.follow(id);
      await log.append(submitted());
      await log.raise({ trigger: 'question', summary, details: { command: 'make deploy' }, covers: [] });
    },
  };
}

t.jobs = 4;

t.test('an escalation and a result reach both channels, signed, linked and as plain text', async (t) => {
  const { serve, pause, client, delivered, requests, webhook, slack } = await setUp(t);
  const token = 'a-token-that-stays-private';
  await serve({ ...webhook, ...slack, OPAV_CONSOLE_URL: 'https://opav.example.com', OPAV_CONSOLE_TOKEN: token });
  await pause('both', 'Call <!channel> & <https://example.com|click>?');
  const raised = await delivered('the webhook', ({ path }) => path === '/hook');
  t.match(new Webhook(SECRET).verify(raised.raw, raised.headers), {
    type: 'escalation.raised',
    link: 'https://opav.example.com/#/tasks/both',
    escalation: { id: 'both-e1', details: { command: 'make deploy' } },
  });
  const { body } = await delivered('Slack', ({ path }) => path === '/slack');
  t.match(body.text, 'Call &lt;!channel&gt; &amp; &lt;https://example.com|click&gt;?');
  t.match(body.text, /\nhttps:\/\/opav.example.com\/#\/tasks\/both$/);

  await client.cancel('both');
  t.match(await delivered('the result', ({ body }) => body.type === 'task.ended'), {
    body: { status: { id: 'both' } },
  });
  await delivered('the result in Slack', ({ body }) => /^Task both cancelled/.test(body.text));
  t.equal(requests.length, 4);
  t.notMatch(JSON.stringify(requests), token);
});

t.test('a receiver that is down gets the same notice later, through a restart, and holds up no other', async (t) => {
  let isDown = true;
  const { serve, pause, delivered, requests, webhook, slack } = await setUp(t, ({ path }, response) => {
    if (path === '/hook' && isDown) response.statusCode = 503;
  });
  const first = await serve({ ...webhook, ...slack });
  await pause('down');
  await delivered('Slack', ({ path }) => path === '/slack');
  await eventually('a second attempt', () => requests.filter(({ status }) => status === 503).length > 1);
  await first.stop();
  isDown = false;
  await serve({ ...webhook, ...slack });
  await delivered('the webhook', ({ path }) => path === '/hook');
  const ids = requests.filter(({ path }) => path === '/hook').map(({ headers }) => headers['webhook-id']);
  t.equal(new Set(ids).size, 1);
});

t.test('Retry-After is heeded, and a redirect is not followed', async (t) => {
  const answers = [
    [429, { 'retry-after': '2' }],
    [307, { location: '/elsewhere' }],
  ];
  const { serve, pause, delivered, requests, slack } = await setUp(t, (_, response) =>
    response.writeHead(...(answers.shift() ?? [200])),
  );
  await serve(slack);
  await pause('limited');
  await delivered('Slack', () => true);
  t.same(
    requests.map(({ path }) => path),
    ['/slack', '/slack', '/slack'],
  );
  t.ok(requests[1].at - requests[0].at >= 1900);
});

t.test('reminders come while an escalation is open, and a new channel is not sent the past', async (t) => {
  const { serve, pause, client, delivered, requests, webhook } = await setUp(t);
  const before = await serve({});
  await pause('past');
  const announcement = () => client.bus.manager.streams.getMessage('OPAV_ESCALATIONS', { seq: 1 });
  await eventually('the announcement', () => patiently(announcement));
  await before.stop();

  await serve({ ...webhook, OPAV_REMIND_SECONDS: '0.5' });
  await pause('open');
  const reminders = () => requests.filter(({ body }) => body.type === 'escalation.reminder');
  await delivered('two reminders', () => new Set(reminders().map(({ headers }) => headers['webhook-id'])).size > 1);
  await client.decide({ escalation: 'open-e1', decision: 'approve' });
  const pending = () => client.bus.manager.consumers.info('OPAV_ESCALATIONS', 'remind-webhook');
  await eventually('the reminders to end', async () => (await patiently(pending)).num_ack_pending === 0);
  t.same([...new Set(requests.map(({ body }) => body.escalation.id))], ['open-e1']);
});

t.test('a webhook without a secret, or with a bad address, stops the service', async (t) => {
  const { serve, webhook } = await setUp(t);
  await t.rejects(serve({ ...webhook, OPAV_WEBHOOK_SECRET: '' }), /set OPAV_WEBHOOK_SECRET/);
  await t.rejects(serve({ OPAV_SLACK_URL: 'hooks.example.com/x' }), /OPAV_SLACK_URL: must be an http/);
});
