import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Setback } from '@opav/protocol';
import t from 'tap';
import { scratch } from '../../../tests/support/scratch.ts';
import { isOnWindows } from '../src/bubblewrap/toolchains.ts';
import { findProgram } from '../src/find-program.ts';
import { checkSandbox, openTrialSandbox } from '../src/index.ts';
import { openSandbox } from '../src/open-sandbox.ts';
import { privateFolder } from '../src/private-folder.ts';
import { maven } from '../src/registries/maven.ts';
import { chooseDriver, gateRules } from '../src/sandboxes.ts';
import { conformance } from './conformance/index.ts';
import { said } from './support.ts';

async function openOn(driver) {
  const labels = { installation: 'own', task: 'a', role: 'work', processSeconds: 300, deadline: Date.now() + 600_000 };
  return openSandbox(driver, { labels, secrets: {}, rules: await gateRules(process.env, [], []) }, process.env);
}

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

t.test("a toolchain under the host's /tmp takes none of a sandbox's disk", async (t) => {
  const folder = join(scratch(), 'tools');
  mkdirSync(folder);
  writeFileSync(join(folder, 'mine'), '', { mode: 0o755 });
  const env = { ...process.env, PATH: `${folder}:${process.env.PATH}` };
  await using sandbox = await openTrialSandbox({ env, resources: { diskMb: 10 } });
  // The files are counted only once the disk has filled by as much as the limit.
  writeFileSync(join(folder, 'mine'), Buffer.alloc(40 << 20));
  t.match(await sandbox.run('sleep 1'), { exitCode: 0, exceeded: null });
});

t.test('a tool that is uninstalled stops no later sandbox', async (t) => {
  const folder = join(scratch(), 'tools');
  mkdirSync(folder);
  writeFileSync(join(folder, 'mine'), '#!/bin/sh\necho here', { mode: 0o755 });
  const driver = await chooseDriver({ ...process.env, PATH: `${folder}:${process.env.PATH}` });
  await using before = await openOn(driver);
  t.equal(await said(before, 'mine'), 'here');
  rmSync(folder, { recursive: true });
  await using after = await openOn(driver);
  t.match(await said(after, 'mine'), 'not found');
});

t.test('a PATH with too many loose programs is named', async (t) => {
  const folder = scratch('crowded');
  mkdirSync(join(folder, 'inner'));
  for (let count = 0; count < 2000; count++) writeFileSync(join(folder, `${count}.dll`), '', { mode: 0o755 });
  await t.rejects(checkSandbox({ ...process.env, PATH: `${process.env.PATH}:${folder}` }), {
    message: /PATH has more programs/,
  });
});

t.test('a drive of Windows is known only under WSL', async (t) => {
  const wsl = { WSL_DISTRO_NAME: 'Debian' };
  t.same(
    [isOnWindows('/mnt/c/Windows', wsl), isOnWindows('/mnt/tools/bin', wsl), isOnWindows('/mnt/c/bin', {})],
    [true, false, false],
  );
});

t.test("a mirror of Maven's Central alone does not stand for other repositories", async (t) => {
  const run = async () => ({ stdout: 'Cannot access own (https://mirror.example/m2) in offline mode' });
  for (const [given, taken] of Object.entries({ central: 'central', 'a,external:*': '*' })) {
    const file = join(scratch(), 'settings.xml');
    writeFileSync(file, `<mirrorOf>${given}</mirrorOf><mirrorOf>external:http:*</mirrorOf>`);
    const { homeFiles } = await maven.ask({ run, folder: scratch(), settingsFiles: [file] });
    t.match(homeFiles['.m2/settings.xml'], `<mirrorOf>${taken}</mirrorOf>`);
  }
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
  const failure = await openOn({ ...driver, create }).catch((error) => error);
  t.type(failure, Setback);
  t.match(failure.message, /could not start/);
});

t.test('a file cannot be written once the workspace has been deleted from outside', async (t) => {
  const env = { ...process.env, OPAV_SANDBOX_DIR: scratch('sandboxes') };
  await using sandbox = await openOn(await chooseDriver(env));
  rmSync(join(privateFolder(env), sandbox.id, 'files/workspace'), { recursive: true });
  await t.rejects(sandbox.writeFiles([{ path: 'a/b/c', bytes: 'x' }]), { message: /a\/b\/c could not be written/ });
});

t.test('a host where it cannot start gets the cause and the remedy', async (t) => {
  const OPAV_BWRAP = join(scratch(), 'bwrap');
  await t.rejects(checkSandbox({ ...process.env, OPAV_BWRAP }), { message: /^Cannot run bubblewrap.*Install it/ });
  writeFileSync(OPAV_BWRAP, '#!/bin/sh\necho "bwrap: No permissions to create new namespace." >&2\nexit 1', {
    mode: 0o755,
  });
  await t.rejects(checkSandbox({ ...process.env, OPAV_BWRAP }), { message: /No permissions.*user namespaces/ });
});
