import { eventually } from '../../../../tests/support/wait.ts';
import { killUntilGone } from '../../src/index.ts';
import { RUNNER, said } from '../support.ts';

const ESCAPES = '(setsid env -i sleep 601 &); nohup sleep 602 >/dev/null & sleep 603 &';
const sleepers = (entries) => entries.filter(({ command }) => /^sleep/.test(command));
const names = (entries) =>
  sleepers(entries)
    .map(({ command }) => command)
    .toSorted();

export function processes(t, { sandbox, driver }) {
  const running = (count) =>
    eventually(`${count} sleepers`, async () => {
      const found = sleepers(await driver.processes(sandbox.id));
      return found.length === count && found;
    });
  t.afterEach(() => sandbox.stop());

  t.test('a command ends at its exit, though a child holds its pipe', async (t) => {
    const result = await sandbox.capture('sleep 600 & echo done');
    t.equal(`${result.stdout}`, 'done\n');
    t.equal(result.processes.length, 1);
  });

  t.test('a child that goes on printing neither blocks nor dies', async (t) => {
    await sandbox.run('(head -c 9000000 /dev/zero && touch /tmp/printed) &');
    await t.resolves(eventually('the child', async () => (await sandbox.run('test -e /tmp/printed')).exitCode === 0));
  });

  t.test('killing a command takes its whole tree and no other', async (t) => {
    const command = sandbox.start(ESCAPES);
    await command.result;
    await sandbox.run('sleep 604 &');
    await running(4);
    await command.kill();
    t.same(names(await sandbox.processes()), ['sleep 604']);
  });

  t.test('aborting a command kills it', async (t) => {
    const stop = new AbortController();
    const result = sandbox.run(`${ESCAPES} wait`, { signal: stop.signal });
    await running(3);
    stop.abort(new Error('enough'));
    await t.rejects(result, /enough/);
    await running(0);
  });

  t.test('a command that is killed at once never runs', async (t) => {
    for (let round = 0; round < 5; round++) {
      const command = sandbox.start('sleep 606');
      await command.kill();
      t.match(await command.result, { exitCode: 137 });
    }
    t.equal(await said(sandbox, 'echo next'), 'next');
    t.same(await sandbox.processes(), []);
  });

  t.test('a command that stops or kills its parent can still be ended', async (t) => {
    const frozen = sandbox.start('kill -STOP $PPID; sleep 607');
    await running(1);
    await frozen.kill();
    t.match(await frozen.result, { exitCode: 137 });
    const orphan = sandbox.start('kill -KILL $PPID; sleep 608');
    await Promise.all([orphan.result, running(1)]);
    await orphan.kill();
    await running(0);
  });

  t.test('the driver traces processes to their command, and kills them, while the runner is frozen', async (t) => {
    await sandbox.run('sleep 604 &');
    const result = sandbox.run(`${ESCAPES} kill -STOP ${RUNNER}; sleep 605 & wait $!; kill -CONT ${RUNNER}`);
    const found = await running(5);
    // Two commands that begin within one tick of the clock have the same age, but never the same stamp.
    const [older, ...rest] = found.toSorted((a, b) => a.commandId - b.commandId);
    t.equal(older.command, 'sleep 604');
    t.ok(rest.every(({ ageSeconds }) => ageSeconds <= older.ageSeconds));
    t.equal(new Set(rest.map(({ commandId }) => commandId)).size, 1);
    t.not(rest[0].commandId, older.commandId);
    const killAllBut = (spared = '') =>
      killUntilGone(
        async () => sleepers(await driver.processes(sandbox.id)).filter(({ command }) => command !== spared),
        (pids) => driver.kill(sandbox.id, pids),
        30_000,
      );
    // The runner wakes when `sleep 605` dies, and at once lists what is left.
    t.ok(await killAllBut('sleep 605'));
    t.ok(await killAllBut());
    t.same(names((await result).processes), []);
  });

  t.test('orphans are reaped', async (t) => {
    await sandbox.run('for i in {1..50}; do (true &); done');
    const zombies = () => said(sandbox, 'cat /proc/[0-9]*/stat 2>/dev/null | grep -c ") Z "');
    await t.resolves(eventually('no zombie', async () => (await zombies()) === '0', 20_000));
  });

  t.test('stopping every node by name spares the runner', async (t) => {
    const byName = 'for p in /proc/[0-9]*; do grep -qs "^node" $p/comm && kill -9 $(basename $p); done; echo alive';
    t.equal(await said(sandbox, byName), 'alive');
  });
}
