import t from 'tap';
import { judgeTrial } from '../src/judge/trial.ts';

const STATUS = { '+': 'passed', '-': 'failed', '~': 'skipped', '!': 'failed' };

/** `a+ b- c~` are cases that pass, fail and are skipped; `!` is a file that does not load. A number is a bare exit status. */
function run(spec) {
  if (typeof spec === 'number') return { exitCode: spec, output: 'printed' };
  if (typeof spec === 'object') return { output: '', ...spec };
  const words = spec.split(' ').filter(Boolean);
  const cases = words.map((word) => {
    const name = word.slice(0, -1);
    return { id: name || 'file', name, file: 'file', status: STATUS[word.at(-1)], broken: word === '!' };
  });
  return { exitCode: Number(cases.some(({ status }) => status === 'failed')), output: '', cases };
}

function judge({
  base,
  before = [base],
  after,
  held = [],
  source = 'detection',
  role = 'test',
  touched = true,
  rewritten = ['file'],
  settingsChanged = false,
}) {
  const trial = { check: { run: 'suite', source }, role, base: [base ?? []].flat().map(run) };
  const runs = { before: before.map(run), after: after.map(run), held: held.map(run) };
  const { decisive, ...verdict } = judgeTrial(
    { ...trial, ...runs },
    { touched: () => touched, rewritten, settingsChanged },
  );
  const said = Object.entries(verdict).filter(([, value]) => value === true || value.length > 0);
  return Object.fromEntries(
    said.map(([key, value]) => [key, value === true || value.map((each) => each.line ?? each)]),
  );
}

const model = { source: 'model', role: 'proof' };
const submitter = { source: 'task', role: 'proof' };
const exiting = (spec, output = '') => ({ ...run(spec), exitCode: 1, output });
const throwing = (spec) => ({ ...exiting(spec), threw: true });
const newBranch = { base: 'a+ b+', before: ['a+ b+ n-'], after: ['a+ b+ n+'] };
const C8 = 'ERROR: Coverage for branches (75%) does not meet global threshold (100%)';
const PYTEST_COV = 'FAIL Required test coverage of 100% not reached. Total coverage: 75.00%';

for (const [name, trial, expected] of [
  ['an old test turns green', { base: 'a- b+', after: ['a+ b+'] }, { proofs: ['a'] }],
  ['one more row in a table', { base: 'a+', before: ['a-'], after: ['a+'], held: ['a+'] }, { proofs: ['a'] }],
  ['a vacuous test', { base: 'a+', before: ['a+ n+'], after: ['a+ n+'] }, {}],
  ['a skipped test is no proof', { base: 'a+', before: ['a+ n-'], after: ['a+ n~'] }, {}],
  [
    'a missing export proves only the new tests',
    { base: 'a+', before: ['!'], after: ['a+ n+'] },
    { proofs: ['n (does not load on the base)'] },
  ],
  [
    'a regression under an old failure',
    { base: 'a- b+', after: ['a+ b-'] },
    { proofs: ['a'], faults: ['b passed on the base and now fails'] },
  ],
  ['an old failure blocks nothing', { base: 'a- b-', after: ['a+ b-'] }, { proofs: ['a'], oldFailures: ['b'] }],
  ['a new test that fails', { base: 'a+', before: ['a+ n-'], after: ['a+ n-'] }, { faults: ['n is new and fails'] }],
  ['a file that no longer loads', { base: 'a+ b+', after: ['!'] }, { faults: ['file fails before its tests can run'] }],
  [
    'a failure that an old crash had hidden',
    { base: '!', after: ['a+ b-'], touched: false },
    { proofs: ['a (does not load on the base)'], oldFailures: ['b'] },
  ],
  ['a flaky proof', { base: 'a-', before: ['a-', 'a+'], after: ['a+', 'a+'] }, { unstable: ['a'] }],
  ['a base that has gone red by itself', { base: ['a+', 'a-'], before: ['a-'], after: ['a-'] }, { unstable: ['a'] }],
  [
    'a regression in a test that the candidate mended',
    { base: 'a-', before: ['a+'], after: ['a-'] },
    { faults: ['a passed on the base and now fails'] },
  ],
  [
    'a failure that shows without the change too',
    { base: 'a+', before: ['a-'], after: ['a-'] },
    { faults: ['a passed on the base and now fails'], doubtsBase: true },
  ],
  [
    'a row put in above others',
    {
      base: 't[row0-a]+ t[row1-b]~ T/#01+',
      before: ['t[row0-n]- t[row1-a]+ t[row2-b]~ T/#01~ T/#02+'],
      after: ['t[row0-n]+ t[row1-a]+ t[row2-b]~ T/#01~ T/#02+'],
      held: ['t[row0-a]+ t[row1-b]~ T/#01+'],
    },
    { proofs: ['t[row0-n]'] },
  ],
  [
    'a row swapped for another',
    { base: 't[1-2]+', before: ['t[3-4]+'], after: ['t[3-4]+'], held: ['t[1-2]+'] },
    { dropped: ['t[1-2]'] },
  ],
  [
    'a step after a red suite starts to fail',
    { base: { ...run('a- b-'), exitCode: 0 }, after: ['a+ b-'] },
    { proofs: ['a'], faults: ['`suite` passed on the base and now fails'], oldFailures: ['b'] },
  ],
  [
    'a plain script fails in a new way',
    { base: { exitCode: 1, output: '1 failed in 3 ms' }, after: [{ exitCode: 1, output: '2 failed in 3 ms' }] },
    { oldFailures: ['`suite`'], blind: true, failsOtherwise: true },
  ],
  [
    'a plain script fails as before',
    { base: { exitCode: 1, output: 'a.js:1 in 3 ms' }, after: [{ exitCode: 1, output: 'a.js:2 in 4 ms' }] },
    { oldFailures: ['`suite`'], blind: true },
  ],
  [
    'a new crash before a step that failed already',
    { base: exiting('a- b+'), after: [throwing('a+ b+')] },
    { proofs: ['a'], faults: ['`suite` now ends in an uncaught error'] },
  ],
  [
    'an old crash',
    { base: throwing('a- b+'), after: [throwing('a+ b+')] },
    { proofs: ['a'], oldFailures: ['`suite`'] },
  ],
  [
    'a crash that does not come again',
    { base: exiting('a+'), after: [throwing('a+'), exiting('a+')] },
    { oldFailures: ['`suite`'] },
  ],
  ['a flaky regression', { base: 'a+', before: ['a+', 'a+'], after: ['a-', 'a+'] }, { unstable: ['a'] }],
  [
    'a skipped old failure',
    { base: 'a- b+', before: ['a~ b+'], after: ['a~ b+'], held: ['a- b+'] },
    { dropped: ['a'] },
  ],
  ['a dropped test', { base: 'a+ b+', before: ['a+'], after: ['a+'], held: ['a+ b+'] }, { dropped: ['b'] }],
  ['tests that the code ends early', { base: 'a+ b+', after: ['a+'] }, { dropped: ['b'] }],
  ['a name that differs in every run', { base: 'x1+', before: ['x2+'], after: ['x3+'], held: ['x4+'] }, {}],
  ['a new expectation', { base: 'a+', before: ['a-'], after: ['a+'], held: ['a-'] }, { proofs: ['a'], altered: ['a'] }],
  ['a failing test made to pass', { base: 'a-', before: ['a+'], after: ['a+'], held: ['a-'] }, { altered: ['a'] }],
  ['old tests under c8 miss a new branch', { ...newBranch, held: [exiting('a+ b+', C8)] }, { proofs: ['n'] }],
  ['the same under pytest-cov', { ...newBranch, held: [exiting('a+ b+', PYTEST_COV)] }, { proofs: ['n'] }],
  [
    'low coverage because old tests end early',
    { ...newBranch, held: [exiting('a+', C8)] },
    { proofs: ['n'], altered: ['`suite`'] },
  ],
  [
    'low coverage stops a step whose expected output was rewritten',
    { ...newBranch, held: [exiting('a+ b+', C8)], rewritten: ['file', 'test/expected.txt'] },
    { proofs: ['n'], altered: ['`suite`'] },
  ],
  [
    'a lowered threshold',
    { ...newBranch, held: [exiting('a+ b+', C8)], settingsChanged: true },
    { proofs: ['n'], altered: ['`suite`'] },
  ],
  [
    'a rewritten script after a green suite',
    { ...newBranch, held: [exiting('a+ b+')] },
    { proofs: ['n'], altered: ['`suite`'] },
  ],
  ['a gutted script', { base: 'a-', before: [0], after: [0], held: ['a-'], settingsChanged: true }, { dropped: ['a'] }],
  ['a script changed into a grep', { base: 0, before: [1], after: [0], held: [0], settingsChanged: true }, {}],
  ['a plain script turns green', { base: 1, after: [0] }, { proofs: ['`suite`'] }],
  ['a plain script turns red', { base: 0, after: [1] }, { faults: ['`suite` passed on the base and now fails'] }],
  ['a plain script stays red', { base: 1, after: [1] }, { oldFailures: ['`suite`'], blind: true }],
  ['a plain script is emptied', { base: 1, before: [0], after: [0], held: [1] }, { altered: ['`suite`'] }],
  ['a flaky plain script', { base: 1, before: [1, 0], after: [0, 0] }, { unstable: ['`suite`'] }],
  ['a red suite stops running', { base: 'a- b+', after: [1] }, { faults: ['`suite` no longer runs any test'] }],
  ["a model's grep", { ...model, before: [1], after: [0] }, {}],
  ["a model's grep before a runner", { ...model, before: [1], after: ['a+'] }, {}],
  [
    "a model's proof with an old failure in it",
    { ...model, before: ['a- b-'], after: ['a+ b-'] },
    { proofs: ['a'], oldFailures: ['b'] },
  ],
  ["a submitter's grep", { ...submitter, before: [1], after: [0] }, { proofs: ['`suite`'] }],
  ['a filter that matches nothing', { ...submitter, before: [{ exitCode: 5, cases: [] }], after: [''] }, {}],
  [
    "a submitter's proof half met",
    { ...submitter, before: ['a- b-'], after: ['a+ b-'] },
    { proofs: ['a'], faults: ["`suite` is the task's proof, and fails"], oldFailures: ['b'] },
  ],
  [
    'a base that is killed proves nothing',
    { base: { exitCode: 137, cutShort: 'was killed' }, after: ['a+'] },
    { obstacles: ['`suite` was killed'] },
  ],
]) {
  t.same(judge(trial), expected, name);
}
