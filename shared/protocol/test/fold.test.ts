import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import t from 'tap';
import { submitted } from '../../../tests/support/in-process.ts';
import { allowance, decisionOn, fold, parseEvent, runningSeconds, statusOf, step } from '../src/index.ts';

const START = Date.parse('2027-01-01T00:00:00Z');
const at = (second, draft) =>
  parseEvent({ ...draft, v: 1, writer: 'w', at: new Date(START + second * 1000).toISOString() });
const claimed = (service = 'executor') => ({ type: 'task.claimed', service });
const raised = (more = {}) => ({
  type: 'escalation.raised',
  escalation: { id: 'x-e1', task: 'x', trigger: 'domain', summary: 'Needs a host.', details: {}, raisedAt: '' },
  covers: ['domain:a.example'],
  ...more,
});
const decided = (decision, escalation = 'x-e1') => ({ type: 'escalation.decided', escalation, decision });
const run = (...drafts) =>
  fold(
    'x',
    drafts.map((draft, second) => at(second, draft)),
  );

t.test('queued and paused time do not count', async (t) => {
  const events = [
    at(0, submitted()),
    at(100, claimed()),
    at(110, raised()),
    at(5000, decided('approve')),
    at(6000, claimed()),
  ];
  t.equal(runningSeconds(fold('x', events), START + 6005_000), 15);
  t.same(
    events.map((_, n) => statusOf(fold('x', events.slice(0, n + 1)), START).status),
    ['queued', 'running', 'paused', 'running', 'running'],
  );
});

t.test('a takeover does not reset the clock', async (t) => {
  t.equal(runningSeconds(fold('x', [at(0, submitted()), at(0, claimed()), at(50, claimed())]), START + 60_000), 60);
});

t.test('approving a limit grants the same amount again, and denying it dooms the task', async (t) => {
  const limit = raised({ limit: 'costUsd' });
  t.equal(allowance(run(submitted(), limit, decided('approve')), 'costUsd'), 20);
  t.equal(allowance(run(submitted(), limit, decided('approve')), 'taskSeconds'), 14_400);
  t.match(run(submitted(), limit, decided('deny')).doomed, 'Needs a host.');
});

t.test('any other denial dooms only a task with no model', async (t) => {
  t.equal(run(submitted(), raised(), decided('deny')).doomed, undefined);
  t.ok(run(submitted({ steps: [] }), raised(), decided('deny')).doomed);
});

t.test('a decision covers only what was shown, and a stale one nothing', async (t) => {
  const state = run(submitted(), raised(), decided('approve'));
  t.equal(decisionOn(state, 'domain:a.example').decision, 'approve');
  t.equal(decisionOn(state, 'domain:b.example'), undefined);
  t.ok(run(submitted(), raised(), decided('approve', 'x-e9')).open);
});

t.test('an event of a newer format is refused, not misread', async (t) => {
  t.throws(() => parseEvent({ ...claimed(), v: 2, at: '', writer: 'w' }), { name: 'OpavError', message: /upgrade/ });
});

t.test('for any history: the fold is pure, time and spend never fall, and an end is final', async (t) => {
  const call = fc.constantFrom('1', '2', '3');
  const draft = fc.oneof(
    fc.constantFrom('executor', 'planner').map(claimed),
    fc.constantFrom({ type: 'task.released', service: 'executor' }, raised(), raised({ limit: 'taskSeconds' })),
    fc.constantFrom('approve', 'deny').map((decision) => decided(decision)),
    call.map((id) => ({ type: 'step.supplied', call: { id, action: { action: 'rollback' } } })),
    call.map((id) => ({ type: 'action.finished', call: id, outcome: 'ok', observation: '' })),
    fc.constantFrom('failed', 'cancelled').map((status) => ({ type: 'task.ended', status })),
  );
  const holds = (drafts) => {
    let state = fold('x', [at(0, submitted())]);
    for (const [second, each] of drafts.entries()) {
      const [before, now] = [structuredClone(state), START + second * 1000];
      const next = step(state, at(second, each));
      assert.deepEqual(state, before);
      assert.ok(runningSeconds(next, now) >= runningSeconds(state, now) && runningSeconds(next, now) <= second);
      assert.ok(statusOf(next, now).costUsd >= statusOf(state, now).costUsd);
      if (state.ended) assert.equal(next, state);
      if (each.type === 'escalation.raised') assert.equal(runningSeconds(next, now + 9000), runningSeconds(next, now));
      state = next;
    }
  };
  await t.resolves(fc.assert(fc.property(fc.array(draft, { maxLength: 30, size: 'max' }), holds), { seed: 7 }));
});
