// What a sandbox costs on each backend, without the services.
//   node tests/bench/sandboxes.ts bubblewrap
//   tests/rigs/run.sh node tests/bench/sandboxes.ts docker kubernetes
import { randomUUID } from 'node:crypto';
import { connectSandboxes, openTrialSandbox } from '@opav/sandbox';
import { Patrol } from '../../services/watchdog/src/patrol.ts';
import { sandboxNamespace } from '../rigs/cluster.ts';
import { figure, median, timed } from './figures.ts';
import { inTurn } from './on-stack.ts';

const LIMIT_SECONDS = 2;
const teardowns = [];

async function measure(OPAV_SANDBOX) {
  const env = { ...process.env, OPAV_SANDBOX, OPAV_SANDBOX_IMAGE: process.env.TEST_SANDBOX_IMAGE };
  if (OPAV_SANDBOX === 'kubernetes') {
    env.OPAV_SANDBOX_NAMESPACE = await sandboxNamespace({ teardown: (step) => teardowns.push(step) });
  }
  const labels = { installation: randomUUID(), processSeconds: LIMIT_SECONDS };
  async function start(trial = {}) {
    const began = performance.now();
    await using sandbox = await openTrialSandbox({ env, labels, ...trial });
    await sandbox.run('true');
    return performance.now() - began;
  }
  console.log(OPAV_SANDBOX);
  figure('the first sandbox, up to the end of its first command', await start(), 'ms');
  figure('a later one, median of 7', median(await inTurn(7, () => start())), 'ms');
  if (OPAV_SANDBOX === 'kubernetes') {
    const image = process.env.TEST_BARE_IMAGE;
    figure('one whose image has no Node, median of 3', median(await inTurn(3, () => start({ image }))), 'ms');
  }

  await using sandbox = await openTrialSandbox({ env, labels });
  figure('a command, median of 200', median(await inTurn(200, () => timed(() => sandbox.run('echo hi')))), 'ms');
  const flood = () => timed(() => sandbox.run('head -c 50000000 /dev/zero'));
  figure('50 MB of output, median of 5', median(await inTurn(5, flood)), 'ms');

  const { driver } = await connectSandboxes(env, labels.installation);
  const stop = new AbortController();
  const patrol = new Patrol({ driver, logger: console, onKill() {} }, labels.installation).run(stop.signal, () => {});
  const killed = await inTurn(5, () => sandbox.run('sleep 600'));
  figure(
    'the watchdog kills late by, median of 5',
    median(killed.map((run) => run.durationMs)) - LIMIT_SECONDS * 1000,
    'ms',
    1000,
  );
  stop.abort();
  await patrol;
}

try {
  for (const backend of process.argv.slice(2)) await measure(backend);
} finally {
  for (const step of teardowns) await step();
}
