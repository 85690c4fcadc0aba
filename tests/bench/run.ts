// `npm run bench [-- SCENARIO...]`: opav's overhead, beside Codex and pi where they can do the same work.
import { spawnSync } from 'node:child_process';
import { cpus, loadavg } from 'node:os';
import { scope } from '../support/outside-tap.ts';
import { installPeers, PEERS, WORK } from './agents.ts';
import { browser } from './browser.ts';
import { soak, takeover } from './endurance.ts';
import { benchModel } from './model.ts';
import { eight, output, peers, unhurried } from './peers.ts';
import { growth, hundred, paused } from './scale.ts';
import { stored } from './stored.ts';

const USUAL = {
  peers: peers(WORK.chore),
  'peers-fix': peers(WORK.fix),
  eight: eight(WORK.chore),
  'eight-fix': eight(WORK.fix),
  output,
  growth,
  hundred,
  paused,
};
const SCENARIOS = { ...USUAL, unhurried, browser, stored, takeover, soak };

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(USUAL);
const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
if (unknown) {
  console.error(`There is no scenario ${unknown}; choose from ${Object.keys(SCENARIOS).join(', ')}`);
  process.exit(2);
}

// With only loopback and a process table of their own, the agents reach nobody and leave nothing behind.
if (!process.env.BENCH_ISOLATED) {
  installPeers();
  const isolated = ['--dev-bind', '/', '/', '--unshare-net', '--unshare-pid', '--proc', '/proc', '--die-with-parent'];
  const env = { ...process.env, BENCH_ISOLATED: '1' };
  process.exit(spawnSync('bwrap', [...isolated, ...process.argv], { stdio: 'inherit', env }).status ?? 1);
}

console.log(
  `${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0]}, Node ${process.version}, ${PEERS.join(', ')}`,
);
const model = await benchModel();
for (const name of names) {
  console.log(name);
  await using t = scope();
  await SCENARIOS[name](t, model);
}
await model.close();
