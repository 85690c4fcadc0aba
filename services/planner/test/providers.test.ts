import t from 'tap';
import { serve } from '../../../tests/support/chat-server.ts';
import { reservePort } from '../../../tests/support/ports.ts';
import { loadModel } from '../src/model/model.ts';
import { TOOLS } from '../src/tools.macro.ts';
import { History, PNG_BASE64, toolCall } from './history.ts';
import { anthropic } from './wire/anthropic.ts';
import { compatible } from './wire/compatible.ts';
import { google } from './wire/google.ts';
import { openai } from './wire/openai.ts';
import { serverSent, type Wire, type WireReply } from './wire/wire.ts';

const KEY = 'key-for-this-test';
const SSE = { 'content-type': 'text/event-stream' };

const replyOf = (name: string, more = {}): WireReply => ({
  thought: ' The sum is "wrong".\r\n\tÜber 😀 ',
  seal: 'c2lnbmVk+/==',
  text: 'Looking.',
  calls: [
    { tool: 'shell', json: '{"command":"ls"}' },
    { tool: 'read', json: '{"file":"a.js"}' },
  ],
  usage: { input: 10_000, output: 500, cacheRead: 6000, cacheWrite: /anthropic|openai/.test(name) ? 3000 : 0 },
  ...more,
});

/** The reply above at each default model's listed rates, worked out apart from the code. */
const USD = {
  anthropic: (1000 * 4 + 6000 * 0.2 + 3000 * 5 + 500 * 20) / 1e6,
  openai: (1000 * 2 + 6000 * 0.1 + 3000 * 2.5 + 500 * 10) / 1e6,
  google: (4000 * 1.5 + 6000 * 0.15 + 500 * 7.5) / 1e6,
  compatible: (4000 * 2 + 6000 * 0.5 + 500 * 10) / 1e6,
};

async function connect(t, wire: Wire, env = {}) {
  const requests = [];
  let respond = (_response) => {};
  const server = await serve((raw, response, { url, headers, socket }) => {
    requests.push({ raw, body: JSON.parse(raw), url, headers, port: socket.remotePort });
    respond(response);
  });
  t.teardown(server.close);
  const model = await loadModel({ ...wire.env(KEY), OPAV_MODEL_URL: `${server.url}/v1`, ...env });
  const history = new History();
  const call = async (how, signal = new AbortController().signal) => {
    respond = how;
    return model.call({ task: 'sum', prompt: await history.prompt(), tools: TOOLS, maxOutputTokens: 777 }, signal);
  };
  return {
    ...{ model, history, requests, call },
    answer: (reply: WireReply) => call((response) => response.writeHead(200, SSE).end(serverSent(wire.stream(reply)))),
    refuse: async ([status, body], headers = {}) =>
      (await call((response) => response.writeHead(status, headers).end(JSON.stringify(body)))).fault,
  };
}

for (const [name, wire] of Object.entries({ anthropic, openai, google, compatible })) {
  const reply = replyOf(name);

  t.test(`${name}: reasoning, several calls and their results go round, and the prefix stays`, async (t) => {
    const { model, history, requests, answer } = await connect(t, wire);
    for (let turn = 0; turn < 3; turn++) {
      const attempt = await answer(reply);
      t.equal(attempt.fault, undefined);
      t.same(attempt.reply.usage, reply.usage);
      t.equal(model.price(attempt.reply.usage).toFixed(8), USD[name].toFixed(8));
      const { calls } = history.reply(attempt.reply.content);
      t.same(
        calls.map(({ action }) => action),
        [
          { action: 'shell', command: 'ls' },
          { action: 'read', file: 'a.js' },
        ],
      );
      for (const { id } of [...calls, ...calls]) history.finish(id, `result ${id}`);
    }
    const [first, second, third] = requests;
    t.equal(first.url, wire.path);
    t.equal(wire.keyOf(first.headers), KEY);
    t.equal(wire.allowanceOf(first.body), 777);
    t.equal(third.port, first.port, 'one connection serves every call');
    for (const bytes of wire.kept(reply)) t.ok(second.raw.includes(bytes), bytes);
    t.same(wire.resultsOf(third.body), ['result 1.1', 'result 1.2', 'result 2.1', 'result 2.2'], 'one result a call');
    const prefix = ({ body }) => JSON.stringify([wire.fixedOf(body), ...wire.historyOf(body)]).slice(0, -1);
    t.ok(prefix(second).startsWith(prefix(first)));
    t.ok(prefix(third).startsWith(prefix(second)));

    history.add({ type: 'model.compacted', keepFrom: 2, resultLength: 1000, summary: 'So far' });
    await answer(reply);
    for (const bytes of wire.kept(reply)) t.ok(requests[3].raw.includes(bytes), 'compaction leaves reasoning alone');
    t.same(wire.resultsOf(requests[3].body), ['result 3.1', 'result 3.2']);
  });

  t.test(`${name}: a bad call or none is billed, and answered in a form that the provider takes`, async (t) => {
    const { history, requests, answer } = await connect(t, wire);
    const broken = name === 'google' ? '{"command":7}' : '{"command":"ls';
    const calls = [
      { tool: 'shell', json: broken },
      { tool: 'teleport', json: '{"to":"x"}' },
    ];
    for (const bad of [calls, []]) {
      const attempt = await answer(replyOf(name, { calls: bad }));
      t.equal(attempt.fault, undefined);
      t.same(attempt.reply.usage, reply.usage);
      t.same(history.reply(attempt.reply.content).calls, []);
    }
    await answer(reply);
    t.match(wire.resultsOf(requests[2].body), [/not valid JSON|invalid arguments/, /unknown tool "teleport"/]);
    t.match(JSON.stringify(wire.historyOf(requests[2].body).at(-1)), 'called no tool');
  });

  t.test(`${name}: a screenshot is sent as an image`, async (t) => {
    const { history, requests, answer } = await connect(t, wire);
    const { reply: shot } = await answer(replyOf(name, { calls: [{ tool: 'browser', json: '{"op":"screenshot"}' }] }));
    history.finish(history.reply(shot.content).calls[0].id, 'Taken', { image: 'blob' });
    await answer(reply);
    t.match(JSON.stringify(wire.historyOf(requests[1].body).at(-1)), new RegExp(`image/png.*${PNG_BASE64}`));
  });

  t.test(`${name}: refusals are told apart`, async (t) => {
    const { model, refuse } = await connect(t, wire);
    t.match(await refuse(wire.badKey), { kind: 'fatal', reason: `check the API key in ${model.keyVariable}` });
    t.match(await refuse(wire.rateLimit, { 'retry-after': '17' }), { kind: 'passing', retryAfterSeconds: 17 });
    t.match(await refuse(wire.overloaded), { kind: 'passing', reason: /answered 5\d\d/ });
    t.match(await refuse(wire.overflow), { kind: 'overflow', window: 32768 });
    t.match(await refuse(wire.unpaid), { kind: 'unpaid' });
    t.match(await refuse([404, {}]), { kind: 'fatal', reason: 'check OPAV_MODEL and OPAV_MODEL_URL' });
  });

  t.test(`${name}: no broken stream passes for a reply`, async (t) => {
    const { call } = await connect(t, wire, { OPAV_MODEL_IDLE_SECONDS: '0.3' });
    const events = wire.stream(reply);
    const begun = serverSent(events.slice(0, name === 'google' ? -1 : -2));
    const breaks = {
      ended: [(response) => response.writeHead(200, SSE).end(begun), /./],
      empty: [(response) => response.writeHead(200, SSE).end(), /./],
      cut: [(response) => response.writeHead(200, SSE).write(begun, () => response.destroy()), /./],
      error: [(response) => response.writeHead(200, SSE).end(begun + serverSent([wire.streamError])), /./],
      'silent from the start': [() => {}, /nothing came for 0.3 s/],
      'silent part-way': [(response) => response.writeHead(200, SSE).write(begun), /nothing came for 0.3 s/],
    };
    for (const [how, [respond, reason]] of Object.entries(breaks))
      t.match((await call(respond)).fault, { kind: 'passing', reason }, how);
  });
}

t.test('a stream that drips for ever meets the total deadline', async (t) => {
  const { call } = await connect(t, compatible, { OPAV_MODEL_CALL_SECONDS: '0.3' });
  const { fault } = await call((response) => {
    const drip = setInterval(() => response.write(': waiting\n\n'), 20).unref();
    response.writeHead(200, SSE).on('close', () => clearInterval(drip));
  });
  t.match(fault, { kind: 'passing', reason: 'more than 0.3 s' });
});

t.test('a call ends when its task does', async (t) => {
  const { call } = await connect(t, compatible);
  const task = new AbortController();
  await t.rejects(
    call(() => task.abort(new Error('paused')), task.signal),
    { message: 'paused' },
  );
});

t.test('a server that is down is a passing fault', async (t) => {
  const { call } = await connect(t, compatible, { OPAV_MODEL_URL: `http://127.0.0.1:${await reservePort()}/v1` });
  t.match((await call(() => {})).fault, { kind: 'passing', reason: 'ECONNREFUSED' });
});

t.test('a spending cap, a filter and a request that no minute has room for are told apart', async (t) => {
  const refusal = (status, message) => [status, { type: 'error', error: { type: 'invalid_request_error', message } }];
  const { refuse } = await connect(t, anthropic);
  t.match(await refuse(refusal(400, 'You have reached your specified API usage limits.')), { kind: 'unpaid' });
  t.match(await refuse(refusal(400, 'Output blocked by content filtering policy')), { kind: 'declined' });
  const limit = 'for m in organization o on tokens per min (TPM): Limit 30000, Requested 37000';
  t.match(await refuse(refusal(429, `Request too large ${limit}`)), { kind: 'overflow', window: 30_000 });
  t.match(await refuse(refusal(429, `Rate limit reached ${limit}`)), { kind: 'passing' });
});

t.test('a reply that the provider has stopped is a fault with its cause', async (t) => {
  const { call } = await connect(t, google);
  const stop = async (finishReason) =>
    (await call((response) => response.writeHead(200, SSE).end(serverSent([{ candidates: [{ finishReason }] }]))))
      .fault;
  t.match(await stop('PROHIBITED_CONTENT'), { kind: 'declined', reason: 'PROHIBITED_CONTENT' });
  t.match(await stop('MALFORMED_FUNCTION_CALL'), { kind: 'passing', reason: 'MALFORMED_FUNCTION_CALL' });
});

t.test('reasoning that a server counts only in the total is billed', async (t) => {
  const { call } = await connect(t, compatible);
  const usage = { prompt_tokens: 1000, completion_tokens: 50, total_tokens: 6050 };
  const events = [...compatible.stream(replyOf('')).slice(0, -1), { choices: [], usage }];
  const { reply } = await call((response) => response.writeHead(200, SSE).end(serverSent(events)));
  t.has(reply.usage, { input: 1000, output: 5050 });
});

t.test("Mistral's models get no message from the user straight after a result", async (t) => {
  async function rolesFor(OPAV_MODEL) {
    const { history, requests, answer } = await connect(t, compatible, { OPAV_MODEL });
    history.finish(history.reply([toolCall('shell', { command: 'ls' })]).calls[0].id, 'a.js');
    history.add({ type: 'task.told', text: 'Be brief' });
    await answer(replyOf(''));
    return requests[0].body.messages.slice(3).map(({ role }) => role);
  }
  t.same(await rolesFor('compatible/Devstral-Small'), ['tool', 'assistant', 'user']);
  t.same(await rolesFor('compatible/qwen'), ['tool', 'user']);
});

t.test('a key that the server quotes is not repeated', async (t) => {
  const { refuse } = await connect(t, compatible);
  t.match((await refuse([401, { error: { message: `${KEY} is\nunknown` } }])).reason, '([key] is unknown)');
});

t.test('Retry-After may be a date, and Google gives it in the body', async (t) => {
  const { refuse } = await connect(t, google);
  const date = new Date(Date.now() + 300_000).toUTCString();
  t.ok((await refuse(google.rateLimit, { 'retry-after': date })).retryAfterSeconds > 200);
  const body = { error: { code: 429, message: 'Slow down', status: '', details: [{ retryDelay: '12s' }] } };
  t.equal((await refuse([429, body])).retryAfterSeconds, 12);
});

t.test('each provider is asked to cache, and to keep nothing that the log lacks', async (t) => {
  const bodyOf = async (wire, env?) => {
    const { answer, requests } = await connect(t, wire, env);
    await answer(replyOf(''));
    return requests[0].body;
  };
  t.match(await bodyOf(anthropic), {
    cache_control: { type: 'ephemeral' },
    thinking: { type: 'adaptive', block_binding: { prefix_mismatch_behavior: 'drop_block' } },
  });
  const older = await bodyOf(anthropic, { OPAV_MODEL: 'anthropic/claude-sonnet-4-5', OPAV_MODEL_REASONING: 'high' });
  t.equal(older.max_tokens, 777, 'no thinking budget is added to the reserved allowance');
  t.match(await bodyOf(openai), { store: false, include: ['reasoning.encrypted_content'], prompt_cache_key: 'sum' });
  t.equal((await bodyOf(openai, { OPAV_MODEL: 'openai/gpt-4.1' })).reasoning, undefined);
});
