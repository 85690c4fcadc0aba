import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Setback } from '@opav/protocol';
import t from 'tap';
import { scratch } from '../../../tests/support/scratch.ts';
import { findProgram } from '../src/find-program.ts';
import { checkSandbox, openTrialSandbox } from '../src/index.ts';
import { openSandbox } from '../src/open-sandbox.ts';
import { chooseDriver, gateRules } from '../src/sandboxes.ts';
import { conformance } from './conformance/index.ts';
import { said } from './support.ts';

await t.test('conformance', (t) => conformance(t, { OPAV_SANDBOX: 'bubblewrap' }));

t.test("shows the home's toolchains, and nothing else of the home or of opav's state", async (t) => {
  const home = scratch('home');
  const secret = ['.ssh/id', '.npmrc', '.local/state/opav/token', '.local/share/keys', 'tool/etc/key', 'tool/.token'];
  const shown = ['.local/bin/mine', 'tool/bin/ruby', 'tool/lib/part'];
  for (const file of [...secret, ...shown]) {
    mkdirSync(dirname(join(home, file)), { recursive: true });
    writeFileSync(join(home, file), `#!/bin/sh\necho ${file}\n`, { mode: 0o755 });
  }
  const PATH = `${home}/.local/bin:${home}/tool/bin:${process.env.PATH}`;
  await using sandbox = await openTrialSandbox({ env: { HOME: home, PATH } });
  t.equal(await said(sandbox, 'mine; ruby'), '.local/bin/mine\ntool/bin/ruby');
  t.same((await said(sandbox, `find ${home} -type f -printf '%P\\n' | sort`)).split('\n'), shown);
  t.match(await said(sandbox, `touch ${home}/tool/lib/part`), /Read-only|denied/);
});

t.test('no file that the service has inherited reaches a command', async (t) => {
  const [OPAV_BWRAP, held] = [join(scratch(), 'bwrap'), join(scratch(), 'held-open')];
  writeFileSync(held, 'private');
  writeFileSync(OPAV_BWRAP, `#!/bin/bash\nexec ${findProgram('bwrap', process.env)} "$@" 60<${held}`, { mode: 0o755 });
  await using sandbox = await openTrialSandbox({ env: { ...process.env, OPAV_BWRAP } });
  t.notMatch(await said(sandbox, 'cat <&60; ls -l /proc/*/fd'), /private|held-open/);
});

t.test('a sandbox that is removed while it starts is a setback, and not the end of its task', async (t) => {
  const driver = await chooseDriver(process.env);
  async function create(spec) {
    const created = await driver.create(spec);
    await driver.destroy(created.id);
    return created;
  }
  const labels = { installation: t.name, task: 'a', role: 'work', processSeconds: 300, deadline: Date.now() + 600_000 };
  const opening = { labels, secrets: {}, rules: await gateRules(process.env, [], []) };
  const failure = await openSandbox({ ...driver, create }, opening, process.env).catch((error) => error);
  t.type(failure, Setback);
  t.match(failure.message, /could not start/);
});

t.test('a host where it cannot start gets the cause and the remedy', async (t) => {
  const OPAV_BWRAP = join(scratch(), 'bwrap');
  await t.rejects(checkSandbox({ ...process.env, OPAV_BWRAP }), { message: /^Cannot run bubblewrap.*Install it/ });
  writeFileSync(OPAV_BWRAP, '#!/bin/sh\necho "bwrap: No permissions to create new namespace." >&2\nexit 1', {
    mode: 0o755,
  });
  await t.rejects(checkSandbox({ ...process.env, OPAV_BWRAP }), { message: /No permissions.*user namespaces/ });
});
