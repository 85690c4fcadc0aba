import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import t from 'tap';
import { submitted } from '../../../tests/support/in-process.ts';
import { decodeTask, EVENT_VERSION, escalationId, MAX_TASK_BYTES, parseEvent, taskOfEscalation } from '../src/index.ts';

const decode = (fields) => decodeTask(Buffer.from(JSON.stringify({ id: 'x', repo: '/r', task: 'Do it', ...fields })));

t.test('a refusal names the field and the cause, under the id', async (t) => {
  const cases = [
    [{ repo: undefined }, 'repo: is required'],
    [{ task: ' ' }, 'task: must say'],
    [{ limit: {} }, 'unknown field "limit"'],
    [{ limits: { costUSD: 1 } }, 'unknown field "limits.costUSD"'],
    [{ limits: { costUsd: -1 } }, 'limits.costUsd'],
    [{ base: '--upload-pack=x' }, 'base: must be one line'],
    [{ domains: ['https://docs.example.com/'] }, 'domains.0: must be host'],
    [{ domains: ['[::1]', 'a.example:65535', 'b.example:65536'] }, 'Invalid task: domains.2: must have a port'],
    [{ domains: ['a.example:0'] }, 'domains.0: must have a port'],
    [{ steps: [{ action: 'shell', cmd: 'ls' }] }, 'steps.0.command: is required'],
    [{ steps: [{ action: 'dance' }] }, 'steps.0.action'],
    [{ task: 'x'.repeat(MAX_TASK_BYTES) }, 'the limit is 900000'],
  ];
  for (const [fields, reason] of cases) t.match(decode(fields), { ok: false, id: 'x', reason });
});

t.test('a stored task with an impossible port still opens', async (t) => {
  const task = { repo: '/r', task: 'Do it', domains: ['a.example:99999'] };
  t.has(parseEvent({ ...submitted(), task, v: EVENT_VERSION, at: new Date().toISOString(), writer: 'w' }), { task });
});

t.test('an id that could not be a subject token is not used', async (t) => {
  for (const id of ['a.b', '*', '>', 'a b', '', 'a\n']) t.has(decode({ id }), { ok: false, id: undefined });
});

t.test('a BOM makes no difference', async (t) => {
  t.same(decodeTask(Buffer.from('\ufeff{"repo":"/r","task":"修正"}\r\n')), {
    ok: true,
    task: { repo: '/r', task: '修正' },
  });
});

t.test('deep nesting is refused without a crash', async (t) => {
  const deep = `${'['.repeat(400_000)}${']'.repeat(400_000)}`;
  t.match(decodeTask(Buffer.from(`{"id":"x","repo":"/r","task":"t","steps":${deep}}`)), { ok: false, id: 'x' });
});

t.test('any payload gives a task or one line', async (t) => {
  const payload = fc.oneof(
    fc.uint8Array(),
    fc.json().map((text) => Buffer.from(text)),
  );
  const holds = (bytes) => assert.match(decodeTask(bytes).reason, /^Invalid task: [^\n]+$/);
  await t.resolves(fc.assert(fc.property(payload, holds), { seed: 7, numRuns: 500 }));
});

t.test('an escalation leads back to its task', async (t) => {
  t.equal(taskOfEscalation(escalationId('fix-e2', 11)), 'fix-e2');
  t.equal(taskOfEscalation('a.>-e1'), undefined);
});
