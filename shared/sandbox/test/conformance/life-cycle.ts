import { eventually } from '../../../../tests/support/wait.ts';

export function lifeCycle(t, { driver, installation, sandbox, neighbour, small }) {
  const listed = async (id) => (await driver.list(installation)).find((found) => found.id === id);

  t.test("lists its own installation's sandboxes, with their labels", async (t) => {
    t.equal((await driver.list(installation)).length, 3);
    t.match((await listed(neighbour.id)).labels, { task: 'neighbour', role: 'verify', processSeconds: 77 });
    t.same(await driver.list('another'), []);
  });

  t.test('moves a deadline', async (t) => {
    const deadline = Date.now() + 7_200_000;
    await neighbour.setDeadline(deadline);
    t.equal((await listed(neighbour.id)).labels.deadline, deadline);
  });

  t.test('a sandbox that another service destroys is lost at once, with its processes', async (t) => {
    const lost = t.rejects(sandbox.run('setsid sleep 600'), { name: 'SandboxLost', message: /removed|deleted/ });
    await eventually('the command', async () => (await sandbox.processes()).length > 0);
    await Promise.all([driver.destroy(sandbox.id), driver.destroy(sandbox.id), lost]);
    t.notOk(await listed(sandbox.id));
    t.same(await driver.processes(sandbox.id), []);
    await t.rejects(sandbox.run('true'), { name: 'SandboxLost' });
    await t.resolves(sandbox.destroy(), 'destroying it again is no error');
  });

  t.test('destroying leaves nothing', async (t) => {
    await neighbour.run('mkdir -p locked/in; chmod 0 locked');
    await Promise.all([small.destroy(), neighbour.destroy()]);
    t.same(await driver.list(installation), []);
  });
}
