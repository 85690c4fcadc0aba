import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import t from 'tap';
import { branchName, commitMessageProblem, deriveCommitMessage } from '../src/index.ts';
import { SEEDED } from './support.ts';

t.test('a commit message is conventional and specific', async (t) => {
  const refused = {
    'Fix the null maxAge': /must start with/,
    'fix:no space': /must start with/,
    'bugfix: accept a null maxAge': /must start with/,
    'fix: fix bugs': /any commit/,
    'chore: Update code.': /any commit/,
    'feat(api): various improvements and fixes': /any commit/,
    'fix: address review comments': /any commit/,
    'chore: update and add files': /any commit/,
    'fix: x': /any commit/,
    'fix: issue 12': /any commit/,
    [`fix: ${'cookie '.repeat(20)}`]: /Keep it to 100/,
    'fix: accept a null maxAge\nIt threw.': /blank line/,
  };
  for (const [message, problem] of Object.entries(refused)) t.match(commitMessageProblem(message), problem, message);
  const fine = [
    'fix: resolve null pointer dereference in user_controller.ts',
    'feat(api)!: drop the v1 routes',
    'docs: update README',
    'fix: correct add function',
    'fix: make add() add',
    'fix: accept a null maxAge\r\n\r\nIt threw.',
    'fix: 修复空指针异常',
  ];
  for (const message of fine) t.equal(commitMessageProblem(message), undefined, message);
});

t.test('a branch is named after the task', async (t) => {
  const name = (task, more = {}) => branchName({ prefix: 'devin/', kind: 'fix', task, ...more });
  t.equal(name('A null maxAge makes res.cookie throw\nDetails'), 'devin/fix-null-max-age-makes-res-cookie-throw');
  t.equal(name('Fix the café', { prefix: 'bot-' }), 'bot-fix-cafe');
  const subjects = ['test: cover nil', 'fix(ip): return a nil IP'];
  t.equal(
    name('GetIP returns an error for an IP flag whose default is left at nil', { subjects }),
    'devin/fix-return-nil-ip',
  );
  t.not(name('修复一'), name('修复二'));
});

t.test('a message is derived from the purpose, else from the task', async (t) => {
  const subject = (facts) =>
    deriveCommitMessage({ files: ['lib/a.js'], task: 'Null maxAge throws', ...facts }).split('\n')[0];
  t.equal(subject({ purpose: 'Add a health route.' }), 'feat: add a health route');
  t.equal(subject({ purpose: 'Fix it' }), 'fix(a): null maxAge throws');
  t.equal(subject({ purpose: 'Cover null', files: ['test/a.js'] }), 'test: cover null');
});

t.test('any task gives a valid branch and a message that passes', async (t) => {
  const words = fc.array(
    fc.constantFrom('fix', 'fix:', 'the', 'of', 'code', '\n', '\r', '.', '#', 'x'.repeat(120), 'HTTP'),
  );
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    words.map((list) => list.join(' ')),
  );
  const property = fc.property(text, text, fc.array(text, { maxLength: 3 }), (task, purpose, files) => {
    assert.match(branchName({ prefix: 'devin/', task }), /^devin\/[a-z\d]+(?:-[a-z\d]+)*$/);
    assert.equal(commitMessageProblem(deriveCommitMessage({ task, purpose, files })), undefined);
  });
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 2000 }));
});
