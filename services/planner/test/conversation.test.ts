import * as fc from 'fast-check';
import t from 'tap';
import { parseCalls } from '../src/calls.ts';
import { chooseCut } from '../src/conversation/compaction.ts';
import { History, toolCall } from './history.ts';

const AT = '2027-01-01T00:00:00Z';
const shell = (command: string) => toolCall('shell', { command });
const text = (prompt: unknown) => JSON.stringify(prompt);

function step(history: History, call, observation: string, more = {}) {
  history.finish(history.reply([call]).calls[0].id, observation, more);
}

t.test('whatever happens, each call has one result, and each request extends the one before', async (t) => {
  const part = fc.oneof(
    fc.string().map((text) => ({ type: 'text', text })),
    fc.string().map((text) => ({ type: 'reasoning', text })),
    fc.string().map(shell),
    fc
      .tuple(fc.constantFrom('shell', 'finish', 'toString'), fc.oneof(fc.json(), fc.string()))
      .map((c) => toolCall(...c)),
  );
  const turn = fc.record({
    content: fc.array(part, { maxLength: 4 }),
    tell: fc.constantFrom('never', 'during the call', 'during the actions'),
    cut: fc.constantFrom(undefined, undefined, undefined, {}, { summary: 'So far' }),
  });
  const check = async (turns) => {
    const history = new History();
    for (const [number, { content, tell, cut }] of turns.entries()) {
      const before = text(await history.prompt()).slice(0, -1);
      const seen = history.events.length;
      if (tell === 'during the call') history.add({ type: 'task.told', text: `tell ${number}.` });
      const { calls } = history.reply(content, { seen });
      if (tell === 'during the actions') history.add({ type: 'task.told', text: `tell ${number}.` });
      for (const { id } of calls) history.finish(id, 'output '.repeat(99));
      if (cut) history.add({ type: 'model.compacted', keepFrom: number, resultLength: 300, ...cut });
      if (!cut && !text(await history.prompt()).startsWith(before)) return false;
    }
    const prompt = await history.prompt();
    const ids = (message, type) => message?.content.filter?.((p) => p.type === type).map((p) => p.toolCallId) ?? [];
    return (
      prompt.every((message, at) => text(ids(message, 'tool-call')) === text(ids(prompt[at + 1], 'tool-result'))) &&
      turns.every(({ tell }, at) => text(prompt).split(`tell ${at}.`).length === (tell === 'never' ? 1 : 2)) &&
      text(prompt) === text(await history.promptAfterTakeover())
    );
  };
  await t.resolves(fc.assert(fc.asyncProperty(fc.array(turn, { maxLength: 8 }), check), { seed: 2, numRuns: 200 }));
});

t.test('calls that cannot run say why', async (t) => {
  const rejected = (content, truncated = false) =>
    parseCalls({ content, truncated }, 0).rejected.map(({ observation }) => observation);
  t.same(rejected([toolCall('read', { file: 'a', from: null }), toolCall('rollback', '')]), []);
  t.match(rejected([toolCall('shell', { command: 'ls', cwd: 'lib' })]), [/unknown field "cwd"/]);
  t.match(rejected([toolCall('shell', '["ls"]')]), [/must be a JSON object/]);
  t.match(rejected([toolCall('edit', '{"file":"a","replace":"lo')], true), [/reached the output limit/]);
  t.match(rejected([toolCall('edit', {}), shell('ls'), toolCall('finish', { summary: '' })]), [
    /file: is required/,
    /an earlier call in this reply was malformed/,
  ]);
});

t.test('a model that cannot see is told so in place of a screenshot', async (t) => {
  const history = new History({ vision: false });
  step(history, toolCall('browser', { op: 'screenshot' }), 'Taken', { image: 'blob' });
  t.match(text(await history.prompt()), 'cannot be shown images');
  t.notMatch(text(await history.prompt()), 'image/png');
});

t.test('old output is masked first, and turns are dropped only when that is not enough', async (t) => {
  const cutOf = async (turns: number, output: string) => {
    const history = new History();
    for (let turn = 0; turn < turns; turn++) step(history, shell(`step ${turn}`), output);
    await history.prompt();
    return chooseCut(history.conversation, 22_000);
  };
  const masking = await cutOf(12, 'long\n'.repeat(1000));
  t.same(masking.dropped, []);
  t.ok(masking.keepFrom > 6 && masking.resultLength >= 5000, 'the latest output stays whole');
  t.ok((await cutOf(400, 'short')).dropped.length > 200);
  t.ok((await cutOf(1, 'huge\n'.repeat(40_000))).resultLength < 40_000, 'one outsized result is clipped');
});

t.test('the plan, the open failures and old failures outlive a summary', async (t) => {
  const history = new History();
  const failed = { outcome: 'failed' };
  step(history, toolCall('plan', { kind: 'fix', steps: [{ action: 'edit', purpose: 'Swap the sign' }] }), 'Recorded');
  history.add({ type: 'baseline.finished', commit: 'c', summary: 'parses dates fails', failingTests: [] });
  step(history, shell('make lint'), 'lint broke', failed);
  step(history, shell('make test'), 'expected 3', failed);
  step(history, shell('make lint'), 'clean');
  step(history, toolCall('finish', { summary: 'Done' }), 'no test proves it', failed);
  step(history, shell('ls'), 'a.js');
  history.add({ type: 'model.compacted', keepFrom: 5, resultLength: 1000, summary: 'The sum is in a.js' });
  const prompt = text(await history.prompt());
  for (const kept of ['Mend the sum', 'Swap the sign', 'parses dates', 'expected 3', 'no test proves it', 'is in a.js'])
    t.match(prompt, kept);
  t.notMatch(prompt, 'lint broke');
});

t.test("people's messages outlive masking, and a summary after it", async (t) => {
  const history = new History();
  for (const [call, message] of [
    [toolCall('ask', { question: 'Which table?' }), `${'As you like. '.repeat(20)}Never drop the old one`],
    [shell('rm -r /tmp/x'), 'Leave deploy.yml alone'],
  ]) {
    const { id } = history.reply([call]).calls[0];
    const escalation = { id: 'a-e1', task: 'a', trigger: 'question', summary: '?', details: {}, raisedAt: AT };
    history.add({ type: 'escalation.raised', escalation, covers: [] });
    history.add({ type: 'escalation.decided', escalation: escalation.id, decision: 'approve', message });
    history.finish(id, `${'output '.repeat(200)}bulk\n${message}`);
  }
  step(history, shell('ls'), 'a.js');
  for (const cut of [{}, {}, { summary: 'So far' }]) {
    history.add({ type: 'model.compacted', keepFrom: 2, resultLength: 1000, ...cut });
    t.match(text(await history.prompt()), /Never drop the old one.*Leave deploy.yml alone/);
    if (!cut.summary) t.notMatch(text(await history.prompt()), 'bulk');
  }
});
