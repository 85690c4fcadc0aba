import t from 'tap';
import { change, gist, playTask } from './support.ts';

const failing = (name, ms = 1) => `not ok 1 - ${name}\n  duration_ms: ${ms}.5\nAssertionError: 1 == 2\n# fail 1`;

t.test('a failed command is not run again while nothing has changed', async (t) => {
  const task = playTask();
  await task.failed('npm test');
  const spellings = ['npm test', ' npm   "test";', 'sh -c "npm test"', 'c=test; npm $c', 'npm test # again'];
  for (const again of [...spellings, 'npm test 2>&1', 'cd . && npm test']) {
    t.equal(await task.says(again), 'unchanged-retry', again);
  }
  for (const other of [
    'npm test -- --verbose',
    'DEBUG=1 npm test',
    'npm test | tail',
    'cd lib && npm test',
    'DEBUG=1 sh -c "npm test"',
    '! npm test',
  ]) {
    t.equal(await task.says(other), 'allow', other);
  }
  for (const look of ['ls -R', 'git status', 'sleep 1', { action: 'read', file: 'a.js' }]) await task.did(look);
  t.equal(await task.says('npm test'), 'unchanged-retry', 'looking changes nothing');
});

t.test('quoting a pattern mends a command', async (t) => {
  const task = playTask();
  await task.failed('find . -name *.js');
  t.equal(await task.says('find . -name "*.js"'), 'allow');
});

t.test('any change lets it run again', async (t) => {
  const changes = {
    'an edit': (task) => task.edited('a.js'),
    'an install': (task) => task.did('npm install'),
    'a started server': (task) => task.did('node server.js &'),
    'a file outside the project': (task) => task.did('echo 1 > ~/.config'),
    'a rollback': (task) => task.did({ action: 'rollback' }),
    "a human's word": (task) => task.append({ type: 'task.told', text: 'The database is up now' }),
  };
  for (const [name, make] of Object.entries(changes)) {
    const task = playTask();
    await task.failed('npm test');
    await make(task);
    t.equal(await task.says('npm test'), 'allow', name);
  }
});

t.test('a server that is starting may be polled', async (t) => {
  const task = playTask();
  await task.did('node server.js &');
  await task.failed('curl localhost:3000', 'Connection refused');
  t.match((await task.judge('curl localhost:3000')).message, /process tool/);
  t.equal(await task.says('sleep 2; curl localhost:3000'), 'allow');
});

t.test('a half-done migration is not run again before a rollback or an edit', async (t) => {
  const task = playTask();
  const changes = [change('a.js', '1', '2'), change('b.js', '1', '2')];
  t.match((await task.failed('./migrate', 'Error: halfway', { changes })).notes.join(), /rollback/);
  await task.did('npm install');
  t.match(await task.judge('./migrate'), { rule: 'unchanged-retry', message: /rollback/ });
  await task.did({ action: 'rollback' });
  t.equal(await task.says('./migrate'), 'allow');
});

t.test('a failing install gets three retries, whatever the flags', async (t) => {
  const stuck = async () => {
    const task = playTask();
    for (const install of ['npm install', 'npm i --force', 'rm -rf node_modules; npm ci', 'npm install | tail']) {
      t.equal(await task.says(install), 'allow', install);
      await task.did(install, { outcome: install.includes('|') ? 'ok' : 'failed', output: 'npm error code E404' });
    }
    return task;
  };
  const task = await stuck();
  await task.edited('README.md');
  for (const again of ['npm install --legacy-peer-deps', 'v=ci; sh -c "npm $v"', 'npm cache clean -f && npm i']) {
    t.equal(await task.says(again), 'install-loop', again);
  }
  t.equal(await task.says('npm install left-pad'), 'allow');
  t.equal(await task.says('CC=clang npm install'), 'allow');
  t.equal(await task.says('export CC=clang; npm install'), 'allow');
  t.equal(await task.says('sed -i s/1.0.0/1.0.1/ package.json && npm install'), 'allow');
  await task.edited('package.json');
  t.equal(await task.says('npm install'), 'allow');
  const configured = await stuck();
  await configured.did('npm config set fund false');
  t.equal(await configured.says('npm install'), 'allow');
});

t.test('failing tests after a good install are no failed install', async (t) => {
  const task = playTask();
  for (let n = 0; n < 5; n++) await task.failed(`npm ci && npm test -- case${n}`, failing(`case${n}`));
  t.equal(await task.says('npm ci'), 'allow');
});

t.test('a failure is classed, and its error lines are lifted from a part that was cut', async (t) => {
  const classes = [
    ['SyntaxError: Unexpected token\n# fail 1', /syntax error/],
    ['main.go:3:1: undefined: x', /syntax error/],
    ["ModuleNotFoundError: No module named 'x'\n1 failed", /sandbox error/],
    ['bash: jq: command not found', /sandbox error/],
    [failing('adds'), /test failure/],
  ];
  for (const [output, hint] of classes) t.match((await playTask().failed('./run', output)).notes.join(), hint);
  const filler = 'compiling\n'.repeat(5000);
  const { notes } = await playTask().failed('./run', `${filler}KeyError: 'port'\n${filler}`);
  t.match(notes.join(), "Error lines:\nKeyError: 'port'");
  t.same((await playTask().did('cat log.txt', { output: 'SyntaxError: old news\n1 failed' })).notes, []);
});

t.test('an error that outlasts five distinct attempts needs a human', async (t) => {
  for (const test of ['npm test', 'npm test 2>&1 | tail -20']) {
    const task = playTask();
    const run = (n) => task.did(test, { outcome: test.includes('|') ? 'ok' : 'failed', output: failing('adds', n) });
    const results = [await run(0)];
    for (let n = 1; n <= 5; n++) {
      await task.edited('add.js', `attempt ${n}`);
      results.push(await run(n));
    }
    t.same(results.map(gist), [...Array(5).fill('allow'), 'repeated_error'], test);
    t.match(results[3].notes.join(), /search/);
    t.match(results[5].concerns[0].details, { error: /AssertionError/, attempts: { length: 5, 4: /attempt 5/ } });
    task.decide(results[5], 'approve');
    await task.edited('add.js', 'attempt 6');
    t.equal(gist(await run(6)), 'allow', 'the count starts again');
  }
});

t.test("a Rust panic is the same error whatever its thread's id", async (t) => {
  const task = playTask();
  const gists = [];
  for (let n = 0; n < 6; n++) {
    await task.edited('src/lib.rs', `attempt ${n}`);
    gists.push(gist(await task.failed('cargo test', `thread 'adds' (${90 + n}) panicked at src/lib.rs:14:18:`)));
  }
  t.equal(gists.indexOf('repeated_error'), 5);
});

t.test('progress, old failures and empty searches are no repeated error', async (t) => {
  const cases = {
    'a new error each time': (task, n) => task.failed('npm test', failing(`case ${'abcdefgh'[n]}`)),
    'green in between': (task, n) => (n % 3 ? task.failed('npm test', failing('adds')) : task.did('npm test')),
    "the base's own failure": (task) => task.failed('npm test', failing('resolves hosts')),
    'a search with no match': (task) => task.failed('grep -r TODO .', ''),
    'a diff that shows changes': (task) => task.failed('git diff --quiet', ''),
  };
  for (const [name, run] of Object.entries(cases)) {
    const task = playTask();
    task.append({ type: 'baseline.finished', failingTests: ['net > resolves hosts'] });
    const concerns = [];
    for (let n = 0; n < 8; n++) {
      await task.edited('parser.js', `step ${n}`);
      concerns.push(...(await run(task, n)).concerns);
    }
    t.same(concerns, [], name);
  }
});

t.test("the base's own failure counts when it is the task", async (t) => {
  const cases = [
    { task: 'Make the suite green' },
    { task: 'Host names are resolved twice' },
    { file: 'src/net.js' },
    { more: '\n    at lookup (/workspace/parser.js:3:1)' },
    { more: '\n# pass 0' },
  ];
  for (const { task: text = 'Mend it', file = 'parser.js', more = '' } of cases) {
    const task = playTask({ task: { task: text } });
    task.append({ type: 'baseline.finished', failingTests: ['test/net.test.js > resolves hosts'] });
    await task.edited(file);
    t.ok((await task.failed('npm test', failing('resolves hosts') + more)).trace.error, text + file + more);
  }
});

t.test(
  "the base's own failure counts when it imports what is changed, until the work has a test of its own",
  async (t) => {
    const task = playTask({ files: { 'test/net.test.js': "const { find } = require('../lib.js');\n" } });
    task.append({ type: 'baseline.finished', failingTests: ['test/net.test.js > resolves hosts'] });
    const countsAfter = async (file) => {
      await task.edited(file);
      return Boolean((await task.failed('npm test', failing('resolves hosts'))).trace.error);
    };
    t.same(
      [await countsAfter('parser.js'), await countsAfter('lib.js'), await countsAfter('test/new.js')],
      [false, true, false],
    );
  },
);

t.test('the same action with the same result is a loop, refused or not, but waiting is none', async (t) => {
  const repeat = async (...steps) => {
    const task = playTask();
    const gists = [];
    for (let n = 0; n < 6; n++) for (const step of steps) gists.push(gist(await step(task, n)));
    return gists.indexOf('repeated_error');
  };
  const search = (task) => task.did('grep -r x .', { output: 'a.js:x' });
  t.equal(await repeat(search), 5);
  t.equal(await repeat((task) => task.did('npm test', { outcome: 'refused', output: 'No.' })), 5);
  t.equal(await repeat(search, (task) => task.did('ls')), 10, 'two in turn');
  t.equal(await repeat(search, (task, n) => task.edited('a.js', `step ${n}`)), -1);
  t.equal(await repeat((task, n) => task.did('tail build.log', { output: `${n} done` })), -1);
  t.equal(await repeat((task) => task.did({ action: 'process', op: 'wait', id: 1 })), -1);
});

t.test('a blocked host needs a human only if the command needed it', async (t) => {
  const blockedHosts = ['cdn.example.com'];
  const task = playTask();
  const telemetry = await task.did('npm run build', { blockedHosts });
  t.match(telemetry, { concerns: { length: 0 }, notes: [/cdn.example.com/], trace: { blocked: blockedHosts } });
  const needed = await task.failed('node get.js', 'Error: 403', { blockedHosts });
  t.match(needed.concerns, [{ trigger: 'domain', details: { domain: 'cdn.example.com', command: 'node get.js' } }]);
  task.decide(needed, 'deny', 'Use the copy in vendor');
  const again = await task.failed('node get.js -v', 'Error: 403', { blockedHosts });
  t.match(again, { concerns: { length: 0 }, notes: [/Use the copy in vendor/] });
});

t.test('a warning is pointed out once, and a file that quotes one is none', async (t) => {
  const task = playTask();
  const output = 'npm warn deprecated glob@7.2.3: no longer supported';
  t.same((await task.did('cat install.log', { output })).notes, []);
  t.match((await task.did('npm ci', { output })).notes, [/glob@7/]);
  t.same((await task.did('npm install', { output })).notes, []);
  t.match((await task.deliver([])).notes, [/glob@7/], 'and it reaches the report');
});
