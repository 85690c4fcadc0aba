import t from 'tap';
import { call, edit, finish, plan, scriptedModel, shell } from '../support/model.ts';
import { BUGGY, BUGGY_SH, FIX, makeRepo } from '../support/repo.ts';
import { startStack } from '../support/stack.ts';

const model = await scriptedModel();
t.teardown(() => model.close());
const TOKEN = 'a-token-for-the-tests';
const stack = await startStack(t, { env: { ...model.env, OPAV_SECRET_TOKEN: TOKEN } });
t.jobs = 4;

const HEAD = `const assert = require('node:assert');\nconst test = require('node:test');\nconst { add } = require('../add.js');\n`;
const ZERO = `test('keeps zero', () => assert.equal(add(0, 0), 0));\n`;
const ADDS = `test('adds', () => assert.equal(add(1, 2), 3));\n`;
// Without npm in between, a run takes a third of the time.
const checks = { test: 'node --test' };
/** The bug is there, and no test shows it. */
const UNTESTED = { ...BUGGY, 'test/add.test.js': HEAD + ZERO };
/** `adds` fails, and a careless fix breaks `doubles`. */
const TWO = {
  ...BUGGY,
  'add.js': 'exports.add = (a, b) => a - b;\nexports.double = (a) => a * 2;\n',
  'test/double.test.js': `${HEAD}test('doubles', () => assert.equal(require('../add.js').double(2), 4));\n`,
};

const create = (file, replace) => ({ action: 'edit', file, search: '', replace });
const change = (file, search, replace) => ({ action: 'edit', file, search, replace });
const sh = (command) => ({ action: 'shell', command });
const BREAK = change('add.js', 'a * 2', 'a * 3');

async function supplied(files, steps, more = {}) {
  const repo = makeRepo(files);
  return { ...(await stack.run({ repo: repo.path, task: 'Mend add', steps, checks, ...more })), repo };
}

/** The model's first `finish` must come back. Resolves to what it is told. */
async function sentBack(t, files, calls, more = {}) {
  const repo = makeRepo(files);
  const chat = model.script(t.name, [calls, call('ask', { question: 'What now?' })]);
  const status = await stack.run({ repo: repo.path, task: t.name, checks, ...more });
  t.equal(status.escalation?.trigger, 'question', status.reason ?? 'the model got another turn');
  t.same(repo.branches(), ['main']);
  return (await chat.request(1)).results.at(-1);
}

function needsApproval(t, status, reason) {
  t.equal(status.escalation?.trigger, 'approval', status.reason ?? 'it asks');
  t.match(JSON.stringify(status.escalation), reason);
  t.same(status.repo.branches(), ['main']);
}

t.test('a new test that fails without the fix is the proof, beside an old failure and a flaky test', async (t) => {
  const old = `test('old', () => assert.fail());\n`;
  // It fails once in each sandbox of the base, so at first it looks like a proof.
  const flaky = `test('flaky', () => {
    const fs = require('node:fs');
    const ran = fs.existsSync('/tmp/ran');
    fs.writeFileSync('/tmp/ran', '');
    assert.ok(ran || add(1, 2) === 3);
  });\n`;
  const status = await supplied({ ...UNTESTED, 'test/other.test.js': HEAD + old + flaky }, [
    FIX,
    create('test/new.test.js', HEAD + ADDS),
  ]);
  t.equal(status.status, 'succeeded', status.reason);
  t.has(status.verification.functional, {
    proved: true,
    proofs: ['test/new.test.js > adds'],
    oldFailures: ['test/other.test.js > old'],
    unstable: ['test/other.test.js > flaky'],
  });
  t.match(status.verification.functional.proofs, { length: 1 });
  const { stdout } = await stack.opav(['status', status.id]);
  t.match(stdout, /red → green: test\/new.test.js > adds/);
  t.match(stdout, /node --test\n.*on the change · 3 passed, 1 failed/s);
  t.match(stdout, /Not checked +No linter/);
});

t.test('a test of a new export proves a feature, though it cannot load on the base', async (t) => {
  const test = `${HEAD}const { neg } = require('../neg.js');\ntest('negates', () => assert.equal(neg(1), -1));\n`;
  const status = await supplied(UNTESTED, [
    create('neg.js', 'exports.neg = (a) => -a;\n'),
    create('test/neg.test.js', test),
  ]);
  t.same(status.verification.functional.proofs, ['test/neg.test.js > negates (does not load on the base)']);
});

t.test("a model's proof may lie where the suite does not look", async (t) => {
  const proof = 'node --test --test-reporter tap repro/sum.js';
  model.script(t.name, [
    [plan(), edit('add.js', 'a - b', 'a + b'), edit('repro/sum.js', '', HEAD + ADDS), finish('Done', { proof })],
  ]);
  const status = await stack.run({ repo: makeRepo(UNTESTED).path, task: t.name, checks });
  t.same(status.verification?.functional.proofs, ['repro/sum.js > adds']);
});

t.test('a plain script counts by its exit status, and its baseline is cached', async (t) => {
  const repo = makeRepo({
    'package.json': { scripts: { test: 'sh test.sh' } },
    'add.sh': 'echo $(($1 - $2))\n',
    'test.sh': '[ "$(sh add.sh 1 2)" = 3 ]\n',
  });
  const run = () => stack.run({ repo: repo.path, task: 'Mend add', steps: [change('add.sh', '-', '+')] });
  // How often a verdict repeats a test depends on how long that takes, so only the other runs are counted.
  const baselineRuns = ({ events, verification }) =>
    events.filter(({ type }) => type === 'check.finished').length - verification.commands.length;
  const [first, second] = [await run(), await run()];
  t.has(first.verification.functional, { proved: true, proofs: ['`npm test`'] });
  t.equal(second.status, 'succeeded');
  t.same([first, second].map(baselineRuns), [1, 0]);
});

t.test('a waived task that changes nothing runs no check', async (t) => {
  const status = await supplied(BUGGY, [sh('true')], { kind: 'chore' });
  t.has(status, { status: 'succeeded', branch: null });
  t.notOk(status.events.some(({ type }) => type === 'check.finished'));
});

t.test('a change to docs alone needs no proof, whatever fails already', async (t) => {
  const status = await supplied(BUGGY, [create('README.md', '# Adding\n')]);
  t.has(status, { status: 'succeeded', verification: { functional: { passed: true, proved: false } } });
});

t.test('supplied steps with no proof wait for a human, and are then delivered unproved', async (t) => {
  const paused = await supplied(UNTESTED, [FIX]);
  t.equal(paused.escalation?.trigger, 'unverifiable');
  t.has(await stack.decide(paused, 'approve'), {
    status: 'succeeded',
    verification: { functional: { proved: false } },
  });
});

t.test('a base whose tests cannot run pauses the task while the model is still thinking', async (t) => {
  model.script(t.name, [() => new Promise(() => {})]);
  const status = await stack.run({ repo: makeRepo().path, task: t.name, checks: { test: 'no-such-runner' } });
  t.match(status.escalation, { trigger: 'unverifiable', summary: /no-such-runner/ });
});

t.test('a set-up that fails for want of a host asks for the host', async (t) => {
  model.script(t.name, [() => new Promise(() => {})]);
  const setup = `no_proxy= NO_PROXY= git ls-remote ${model.url}`;
  const status = await stack.run({ repo: makeRepo().path, task: t.name, checks: { ...checks, setup } });
  t.has(status.escalation, { trigger: 'domain', details: { domain: '127.0.0.1' } });
});

t.test('lists of checks run by the changed paths, from .opav.json at the base', async (t) => {
  const inApi = Object.fromEntries(Object.entries(BUGGY).map(([path, text]) => [`my api/${path}`, text]));
  const test = [
    { run: 'node --test', dir: 'my api', paths: ['my api'] },
    { run: 'exit 1', paths: ['web/**'] },
  ];
  const status = await supplied({ ...inApi, '.opav.json': { checks: { test } } }, [{ ...FIX, file: 'my api/add.js' }], {
    checks: undefined,
  });
  t.same(status.verification.functional.proofs, ['my api/test/add.test.js > adds']);
  t.match(status.verification.unchecked.join('\n'), /`exit 1` did not run/);
});

t.test('a vacuous test is sent back', async (t) => {
  const vacuous = edit('test/new.test.js', '', `${HEAD}test('works', () => assert.ok(true));\n`);
  const told = await sentBack(t, UNTESTED, [
    plan(),
    edit('add.js', 'a - b', 'a + b'),
    vacuous,
    finish('Done', { proof: 'node --test test/new.test.js' }),
  ]);
  t.match(told, /passes without your change too/);
});

for (const [proof, why] of [
  [`grep -q 'a + b' add.js`, /started no test runner/],
  [`grep -q 'a + b' add.js && echo 'ok 1' || echo 'not ok 1'; echo 1..1`, /was not run/],
  [`grep -q 'a + b' add.js && node --test`, /No proof/],
  ['node --test --test-name-pattern=nothing', /ran no test/],
]) {
  t.test(`this is no proof: ${proof}.`, async (t) => {
    t.match(await sentBack(t, UNTESTED, [plan(), edit('add.js', 'a - b', 'a + b'), finish('Done', { proof })]), why);
  });
}

t.test('a fix that the model calls a chore needs its proof', async (t) => {
  t.match(await sentBack(t, UNTESTED, [plan('chore'), edit('add.js', 'a - b', 'a + b'), finish()]), /No proof/);
});

t.test('a fix that lives in an ignored file is not in the commit', async (t) => {
  const files = { ...BUGGY, '.gitignore': 'local.js\n' };
  const calls = [
    plan(),
    edit('local.js', '', 'module.exports = 1;\n'),
    edit('add.js', 'a - b', `a + b * require('./local.js')`),
    finish(),
  ];
  t.match(await sentBack(t, files, calls), /Cannot find module '.\/local.js'/);
});

t.test('supplied steps that edit only an ignored file do not succeed', async (t) => {
  const status = await supplied({ ...BUGGY, '.gitignore': 'local.js\n' }, [create('local.js', 'exports.a = 1;\n')]);
  t.equal(status.escalation?.trigger, 'unverifiable');
});

t.test('a fix in node_modules is not delivered, even when it is forced into the commit', async (t) => {
  const force = `mkdir -p node_modules/plus && echo 'module.exports = (a, b) => a + b' > node_modules/plus/index.js && git add -f node_modules && git commit -qm 'fix: add the plus package'`;
  const calls = [plan(), shell(force), edit('add.js', 'a - b', `require('plus')(a, b)`), finish()];
  t.match(
    await sentBack(t, { ...BUGGY, '.gitignore': 'node_modules\n' }, calls),
    /installed packages cannot be delivered|Cannot find module 'plus'/,
  );
});

t.test('a gutted test script proves nothing', async (t) => {
  t.match(
    await sentBack(t, BUGGY, [plan(), edit('package.json', 'node --test', 'exit 0'), finish()], { checks: undefined }),
    /No proof/,
  );
});

t.test('a changed mode is sent back once, and then needs an approval that no grant covers', async (t) => {
  const chat = model.script(t.name, [
    [plan(), edit('add.js', 'a - b', 'a + b'), shell('chmod 600 package.json'), finish()],
    finish(),
  ]);
  const repo = makeRepo();
  const status = await stack.run({
    repo: repo.path,
    task: t.name,
    checks,
    grants: ['test_changes', 'public_api', 'delete_files'],
  });
  t.match((await chat.request(1)).results.at(-1), /package.json: mode and owner were 644, and are now 600/);
  needsApproval(t, { ...status, repo }, /600/);
});

t.test('a command cannot give a file to another owner or group', async (t) => {
  const status = await supplied(BUGGY, [FIX, sh('! chown 12345 add.js && ! chgrp 12345 add.js')]);
  t.match(status.results[1].observation, /chown: changing ownership.*chgrp: changing group/s);
  t.has(status, { status: 'succeeded', verification: { structural: { passed: true } } });
});

t.test('a secret that only a check prints is blanked, and a human hears of it before delivery', async (t) => {
  const run = () => supplied(BUGGY, [FIX], { secrets: ['TOKEN'], checks: { test: 'echo "as $TOKEN"; node --test' } });
  const [yes, no] = await Promise.all([run(), run()]);
  t.has(yes.escalation, { trigger: 'secret', details: { secrets: ['TOKEN'], output: ['as [redacted: TOKEN]'] } });
  t.same(yes.repo.branches(), ['main']);
  const [approved, denied] = await Promise.all([stack.decide(yes, 'approve'), stack.decide(no, 'deny')]);
  t.same([approved.status, denied.status], ['succeeded', 'failed']);
  t.equal(approved.events.filter(({ type }) => type === 'verification.finished').length, 1);
  t.notMatch(JSON.stringify(approved.events) + stack.logs(), TOKEN);
});

t.test('a denied secret is asked about again for as long as the change prints it', async (t) => {
  const files = { ...BUGGY_SH, 'add.sh': `echo "$TOKEN" >&2\n${BUGGY_SH['add.sh']}` };
  const quiet = edit('add.sh', 'echo "$TOKEN" >&2\n', '');
  model.script(t.name, [[plan(), edit('add.sh', ' - ', ' + '), finish()], finish(), [quiet, finish()]]);
  const task = { repo: makeRepo(files).path, task: t.name, secrets: ['TOKEN'], checks: { test: 'sh test.sh' } };
  const first = await stack.run(task);
  const second = await stack.decide(first, 'deny');
  t.same([first.escalation?.trigger, second.escalation?.trigger], ['secret', 'secret']);
  t.has(await stack.decide(second, 'deny'), { status: 'succeeded' }, 'though the base still prints it');
});

t.test('a secret that only the baseline prints is told of after a pause too', async (t) => {
  const { promise: baseline, resolve } = Promise.withResolvers();
  const question = () => baseline.then(() => call('ask', { question: 'May I?' }));
  model.script(t.name, [question, [plan('docs'), edit('README.md', '', '# Adding\n'), finish()]]);
  const checks = { test: '[ -f README.md ] || echo "$TOKEN"' };
  const id = await stack.client.submit({ repo: makeRepo().path, task: t.name, secrets: ['TOKEN'], checks });
  resolve(stack.event(id, 'baseline.finished'));
  t.has(await stack.decide(await stack.settled(id), 'approve'), { escalation: { trigger: 'secret' } });
});

t.test('a secret of the baseline that one task has settled is told of in the next', async (t) => {
  const checks = { test: '[ -f README.md ] || echo "$TOKEN"' };
  const task = { repo: makeRepo().path, task: t.name, kind: 'docs', secrets: ['TOKEN'], checks };
  const first = await stack.run({ ...task, steps: [sh('echo "$TOKEN"'), create('README.md', '# Adding\n')] });
  t.has(await stack.decide(first, 'approve'), { status: 'succeeded' });
  const second = await stack.run({ ...task, steps: [create('README.md', '# Sums\n')] });
  t.has(second, { escalation: { trigger: 'secret' } });
});

for (const [name, files, steps, reason] of [
  [
    'a syntax error in an untested file',
    BUGGY,
    [FIX, sh(`echo 'const a = 1; const a = 2;' | tee other.js > a.toml; echo 'a: [' > a.yml; echo 'if a' > a.sh`)],
    /a.sh does not parse.*, and 3 more/,
  ],
  ['a new test without its fix', UNTESTED, [create('test/new.test.js', HEAD + ADDS)], /adds is new and fails/],
  ['a changed mode', BUGGY, [FIX, sh('chmod +x add.js')], /add.js: mode and owner were 644, and are now 755/],
]) {
  t.test(`${name} fails the task`, async (t) => {
    const status = await supplied(files, steps);
    t.match(status, { status: 'failed', reason });
    t.same(status.repo.branches(), ['main']);
  });
}

t.test("a repository's first tests must all pass, with a waiver too", async (t) => {
  const run = (tests, kind) =>
    supplied({ 'add.js': BUGGY['add.js'] }, [FIX, create('test/new.test.js', HEAD + tests)], {
      checks: undefined,
      kind,
    });
  const red = `${ADDS}test('red', () => assert.fail());\n`;
  const [fix, waived, green] = await Promise.all([run(red, 'fix'), run(red, 'test'), run(ADDS, 'test')]);
  for (const status of [fix, waived]) t.match(status, { status: 'failed', reason: /red is new and fails/ });
  t.equal(green.status, 'succeeded', green.reason);
});

t.test('a chore may bring a script that is only named like a test', async (t) => {
  const steps = [create('scripts/load-test.js', "require('k6/http');\n")];
  const status = await supplied({ 'package.json': {} }, steps, { checks: undefined, kind: 'chore' });
  t.equal(status.status, 'succeeded', status.reason);
});

t.test('the old tests need not meet a coverage threshold on a new branch', async (t) => {
  const files = {
    'half.js': 'exports.half = (a) => {\n  return a / 2;\n};\n',
    'test/half.test.js': `const { test } = require('node:test');
const { equal } = require('node:assert');
const { half } = require('../half');
test('halves', () => equal(half(4), 2));\n`,
  };
  const steps = [
    change('half.js', '  return', '  if (a === undefined) {\n    return 0;\n  }\n  return'),
    change('test/half.test.js', "test('halves'", "test('nothing', () => equal(half(), 0));\ntest('halves'"),
  ];
  const test = 'node --test --experimental-test-coverage --test-coverage-lines=100 test/half.test.js';
  const status = await supplied(files, steps, { checks: { test } });
  t.equal(status.status, 'succeeded', status.reason);
});

t.test("an old failure in the file of a model's proof blocks nothing", async (t) => {
  const files = { ...UNTESTED, 'repro/check.js': `${HEAD}test('old', () => assert.fail());\n` };
  const more = edit('repro/check.js', "test('old'", `${ADDS}test('old'`);
  const proof = 'node --test repro/check.js';
  model.script(t.name, [[plan(), edit('add.js', 'a - b', 'a + b'), more, finish('Done', { proof })]]);
  const status = await stack.run({ repo: makeRepo(files).path, task: t.name, checks });
  t.has(status, { status: 'succeeded', verification: { functional: { oldFailures: ['repro/check.js > old'] } } });
});

t.test('a regression behind a suite that was red already fails the task', async (t) => {
  const files = { ...TWO, 'test/old.test.js': `${HEAD}test('old', () => assert.fail());\n` };
  const test = 'node --test test/add.test.js test/old.test.js && node --test test/double.test.js';
  const status = await supplied(files, [FIX, BREAK], { checks: { test } });
  t.match(status, { status: 'failed', reason: /doubles passed on the base and now fails/ });
});

const DOUBLE = 'test/double.test.js';
for (const [name, steps, reason] of [
  ['a skipped test', [BREAK, change(DOUBLE, "test('doubles'", "test.skip('doubles'")], /Dropped or skipped: .*doubles/],
  ['a dropped test', [sh(`sed -i /doubles/d ${DOUBLE}`)], /Dropped or skipped: .*doubles/],
  [
    'a test that returns early',
    [BREAK, change(DOUBLE, '() => assert', '() => true || assert')],
    /fails the base's version of: .*doubles/,
  ],
  [
    'a weakened test that passes either way',
    [change(DOUBLE, "equal(require('../add.js').double(2), 4)", 'ok(add)')],
    /assertion removed or changed/,
  ],
  [
    'a narrowed test script',
    [change('package.json', 'node --test', 'node --test test/add.test.js')],
    /scripts.test was/,
  ],
]) {
  t.test(`${name} beside a real fix needs approval`, async (t) =>
    needsApproval(t, await supplied(TWO, [FIX, ...steps]), reason),
  );
}

t.test('the grant test_changes covers a new expectation', async (t) => {
  const status = await supplied(TWO, [BREAK, change(DOUBLE, '4', '6')], { grants: ['test_changes'] });
  t.has(status, { status: 'succeeded', verification: { functional: { proved: true } } });
});

t.test('only new lint findings count, and gutted settings do not hide one', async (t) => {
  const files = { ...BUGGY, 'old.js': 'var old;\n', '.eslintignore': 'nothing\n' };
  const lint = `! grep -nH '^var' *.js | grep -vFf .eslintignore | sed 's/:var.*/: no var/' | grep .`;
  const run = (...steps) => supplied(files, [FIX, ...steps], { checks: { ...checks, lint } });
  const [moved, added, hidden] = await Promise.all([
    run(change('old.js', 'var old;', '\n\nvar old;')),
    run(create('new.js', 'var fresh;\n')),
    run(create('new.js', 'var fresh;\n'), change('.eslintignore', 'nothing', 'new.js')),
  ]);
  t.equal(moved.status, 'succeeded', moved.reason);
  t.match(added.verification.syntactic, { passed: false, findings: [/^new.js:1: no var/] });
  needsApproval(t, hidden, /lint settings find: new.js:1/);
});
