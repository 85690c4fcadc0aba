import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { startChild } from '../support/child.ts';
import { copyCheckout, jsonLines, localOpav } from '../support/local.ts';
import { scratch } from '../support/scratch.ts';

const NOBODY = '65534';
const SYSTEM_PATH = 'PATH=/usr/local/bin:/usr/bin:/bin';
/** `npm test` passes on where root keeps these. */
const WITHOUT_ROOTS_NPM = ['cache', 'userconfig'].map((name) => `--unset=npm_config_${name}`);

t.test("in a fresh copy, with the system's tools alone, the demo works for an ordinary user", async (t) => {
  const top = scratch('clone');
  const clone = join(top, 'my checkout');
  for (const dir of [clone, join(top, 'first'), join(top, 'second')]) mkdirSync(dir);
  copyCheckout(clone);
  execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, top]);
  const stacks = localOpav(t, { home: top });

  const asNobody = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
  const opav = (wrapper, ...args) =>
    startChild(wrapper[0], [...wrapper.slice(1), join(clone, 'opav'), ...args], { cwd: '/' }).done;
  const online = [...asNobody, 'env', ...WITHOUT_ROOTS_NPM, SYSTEM_PATH, `HOME=${top}/first`];
  const together = await Promise.all([1, 2, 3].map(() => opav(online, '--version')));
  t.match(together, Array(3).fill({ status: 0, stdout: /^\d+\.\d+\.\d+\n$/ }));
  t.equal(together.filter(({ stderr }) => /installing the npm packages/.test(stderr)).length, 1, 'one of them set up');

  // Another home, an empty environment and no network.
  const loopbackOnly = ['unshare', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const offline = [...loopbackOnly, ...asNobody, 'env', '-i', SYSTEM_PATH, `HOME=${top}/second`];
  const demo = await opav(offline, 'demo', '--json');
  t.equal(demo.status, 0, demo.stderr);
  t.notMatch(demo.stderr, /getting|installing|building/);
  t.match(jsonLines(demo.stdout).at(-1), { branch: /^devin\//, verification: { functional: { proved: true } } });
  await stacks.stopped();

  appendFileSync(join(clone, 'services/cli/src/failure.ts'), "note('rebuilt');\n");
  t.match(await opav(offline, '--version'), { status: 0, stderr: /building\nopav: rebuilt/ });
});
