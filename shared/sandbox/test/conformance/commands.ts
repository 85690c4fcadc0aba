import { createHash, randomBytes } from 'node:crypto';
import { shellQuote } from '@opav/protocol';
import { HOME, ROOT, SCRATCH } from '../../src/index.ts';
import { said } from '../support.ts';

export function commands(t, { sandbox }) {
  t.test('gives both streams and the exit status', async (t) => {
    const result = await sandbox.capture('echo out; echo err >/dev/stderr; exit 7');
    t.same([`${result.stdout}`, `${result.stderr}`, result.exitCode], ['out\n', 'err\n', 7]);
    t.match(result, { killedAtLimit: false, outOfMemory: false, exceeded: null });
    t.equal(await said(sandbox, 'echo 1; echo 2 >&2; echo 3'), '1\n2\n3');
    t.match(await sandbox.run('kill -TERM $$'), { exitCode: 143 });
  });

  t.test('starts each command afresh in the root', async (t) => {
    await sandbox.run('cd /tmp; export LEFT=1');
    t.equal(await said(sandbox, 'echo "$PWD $HOME $TMPDIR [$LEFT]"'), `${ROOT} ${HOME} ${SCRATCH} []`);
    t.equal(await said(sandbox, 'echo "$A"', { env: { A: `'$(x)" 語` } }), `'$(x)" 語`);
    t.equal(await said(sandbox, 'whoami; git init -q /tmp/r && git -C /tmp/r commit -qm x --allow-empty'), 'opav');
  });

  t.test('gives each command a process group, and the usual signals', async (t) => {
    t.equal(await said(sandbox, 'trap "echo mine" TERM; kill -- -$$; kill 0'), 'mine\nmine');
    t.match(await sandbox.run('kill -INT $$; sleep 600'), { exitCode: 130 });
    t.match(await said(sandbox, 'grep -E "^Sig(Ign|Blk)" /proc/self/status'), /^SigBlk:\s0+\nSigIgn:.*[08]0{7}$/);
    t.equal(
      await said(
        sandbox,
        '(until grep -q ") T " /proc/$$/stat; do :; done; kill -CONT $$) & kill -STOP $$; wait; echo on',
      ),
      'on',
    );
  });

  t.test('every command behaves as in a bash of its own', async (t) => {
    await sandbox.writeFiles([{ path: '/tmp/pid', bytes: 'test $$ = $BASHPID && echo own' }]);
    const scripts = [
      'env | sort; set -o; shopt; umask; grep ^Sig[BI] /proc/self/status',
      "set -e; trap 'echo bye' EXIT; nosuch 2>&1 | cat && false; echo unreached",
      'sleep 600 & kill -KILL %1; wait 2>/dev/null; echo on',
      'readonly r=1; r=2\necho next',
      ...['. /tmp/pid', 'source /tmp/pid', 'eval `cat /tmp/pid`', 'test $$ = $BASHPID && echo own'],
    ];
    const gist = (text) => text.replace(/^(_|SHLVL)=.*|line \d+|^.*Killed.*\n/gm, '');
    for (const script of scripts) {
      const [direct, nested] = [await said(sandbox, script), await said(sandbox, `bash -c ${shellQuote(script)}`)];
      t.equal(gist(direct), gist(nested), script);
    }
  });

  t.test('nothing of one command reaches the next', async (t) => {
    await sandbox.run('head -c 1 >/dev/null', { input: 'xstale' });
    t.equal(await said(sandbox, 'cat', { input: 'next' }), 'next', 'not its unread input');
    await sandbox.run('(until [ -e /tmp/go ]; do sleep 0.01; done; echo late; touch /tmp/gone) &');
    const meanwhile = 'touch /tmp/go; until [ -e /tmp/gone ]; do sleep 0.01; done; echo own';
    t.equal(await said(sandbox, meanwhile), 'own', 'not what its child prints');
    await sandbox.stop();
    await sandbox.run('head -c 200000 /dev/zero; dd oflag=nonblock count=0', { maxOutputBytes: 10 });
    const { stdout, droppedBytes } = await sandbox.capture('head -c 9000000 /dev/zero');
    t.same([stdout.length, droppedBytes], [9_000_000, 0], 'not its tail, nor a pipe that no longer blocks');
  });

  t.test('never waits for a person', async (t) => {
    t.equal(await said(sandbox, 'read answer; echo $?; test -t 0 || test -t 1 || echo $PAGER'), '1\ncat');
    t.not((await sandbox.run('read answer </dev/tty')).exitCode, 0);
  });

  t.test('carries any bytes both ways', async (t) => {
    const input = randomBytes(5 << 20);
    const hash = (bytes) => createHash('sha256').update(bytes).digest('hex');
    t.equal(hash((await sandbox.capture('cat', { input })).stdout), hash(input));
    t.equal(await said(sandbox, 'head -c 2', { input: Buffer.alloc(5 << 20, 'a') }), 'aa', 'input may go unread');
  });

  t.test('input can be opened by its name after it has ended', async (t) => {
    const late = 'cat >/dev/null; cat /dev/stdin; echo ended';
    t.equal(await said(sandbox, late, { input: 'x', signal: AbortSignal.timeout(60_000) }), 'ended');
    t.equal(await said(sandbox, 'cat /dev/stdin', { input: '1 2' }), '1 2');
  });

  t.test('a script arrives as it was written', async (t) => {
    const text =
      `${String.fromCharCode(...Array.from({ length: 300 }, (_, code) => code + 1))} 語😀 \\x41 \\c %s\n`.repeat(300);
    t.equal(`${(await sandbox.capture(`cat <<'END'\n${text}END`)).stdout}`, text);
    t.equal(
      await said(sandbox, 'echo "[$opav]"; ls -l /proc/$$/fd 2>/dev/null | grep -c socket'),
      '[]\n0',
      'and leaves no trace',
    );
  });

  t.test('takes input while it runs', async (t) => {
    const [asked, heard] = [Promise.withResolvers(), []];
    const onOutput = (chunk) => asked.resolve(heard.push(chunk));
    const command = sandbox.start('echo name?; read name; echo "hi $name"; cat', { keepInputOpen: true, onOutput });
    await asked.promise;
    command.write('you\n');
    command.endInput();
    await command.result;
    t.equal(heard.join(''), 'name?\nhi you\n');
  });

  t.test('input that one command leaves unread reaches no other', async (t) => {
    const heard = async (script, input) => `${(await sandbox.capture(script, { input })).stdout}`;
    t.equal(await heard('read -rN3 word; echo "$word"', 'one and the rest'), 'one\n');
    t.equal(await heard('cat', 'two'), 'two');
    t.equal(await heard('true', 'unread'), '');
    t.equal(await heard('cat'), '');
    t.equal(await heard('cat /dev/stdin', 'three'), 'three');
  });

  t.test('a reader that falls behind holds up no other command', async (t) => {
    const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
    let bytes = 0;
    const onOutput = (chunk) => {
      bytes += chunk.length;
      reached.resolve();
      return released.promise;
    };
    const slow = sandbox.run('head -c 8000000 /dev/zero', { onOutput });
    await reached.promise;
    t.equal(await said(sandbox, 'echo free'), 'free');
    released.resolve();
    await slow;
    t.equal(bytes, 8_000_000);
  });

  t.test('keeps the head and the tail of a flood', async (t) => {
    const flood = 'echo first; head -c 100000000 /dev/zero; echo last';
    const { stdout, droppedBytes } = await sandbox.capture(flood, { maxOutputBytes: 1000 });
    t.equal(droppedBytes, 100_000_011 - 1000 - 65_536);
    t.match(`${stdout}`.replaceAll('\0', ''), /^first\n\n\[\d+ bytes of output dropped\]\nlast\n$/);
  });
}
