import { duration, inert, safeLine } from '@opav/protocol';
import * as fc from 'fast-check';
import t from 'tap';
import { diffstat } from '../src/view/diff.ts';
import { escalationLines } from '../src/view/escalation.ts';
import { Progress } from '../src/view/progress.ts';

t.test('no text can drive the terminal', async (t) => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom('\x1b', '\r', '\n', '\x9b', '\u202e'), fc.string({ unit: 'binary' })),
  });
  const isSafe = (given) =>
    !/[\p{Cc}\u202e]/u.test(inert(given).replace(/[\n\t]/g, '')) &&
    !/\p{Cc}/u.test(safeLine(given)) &&
    safeLine(given, 9).length <= 9;
  await t.resolves(fc.assert(fc.property(text, isSafe), { seed: 1 }));
  t.equal(inert('héllo 世界\r\n\ttab'), 'héllo 世界\n\ttab');
});

t.test('a command cannot hide part of itself from whoever approves it', async (t) => {
  const details = { command: 'rm -r /data\rls       ', files: ['a', 'b'] };
  t.same(escalationLines({ id: 'x-e1', task: 'x', trigger: 'approval', summary: 'May I?', details, raisedAt: '' }), [
    '? x-e1 (approval) May I?',
    '  command: rm -r /data\\u000dls',
    '  files:',
    '    a',
    '    b',
  ]);
});

t.test('a diffstat scales its bars and adds up every file', async (t) => {
  const files = [
    { path: 'big.js', added: 200, removed: 100 },
    { path: 'a.js', added: 1, removed: 0 },
  ];
  t.same(diffstat(files), [
    `big.js | 300 ${'+'.repeat(20)}${'-'.repeat(10)}`,
    'a.js   |   1 +',
    '2 files changed, 201 insertions, 100 deletions',
  ]);
});

t.test('a reply that leads to no step is still shown', async (t) => {
  const reply = { type: 'model.replied', content: [], calls: [], rejected: [], costUsd: 0 };
  const linesFor = (fields) => new Progress('x').linesFor({ ...reply, ...fields });
  const content = [{ type: 'text', text: 'Let me\nthink.' }];
  t.same(linesFor({ content }), ['  ! The model called no tool: Let me think.']);
  t.same(linesFor({}), ['  ! The model called no tool']);
  t.same(linesFor({ rejected: [{ id: '1.1', observation: 'Not run.' }] }), [
    '  ! The model made no usable call: Not run.',
  ]);
  t.same(linesFor({ content, calls: [{ id: '1.1', action: { action: 'rollback' } }] }), []);
});

t.same([0.25, 42, 61, 14_400].map(duration), ['0.3s', '42s', '1m 1s', '4h']);
