import { spawnSync } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { eventually } from '../support/wait.ts';
import { sandboxesOf } from './machine.ts';

const ofService =
  (...names) =>
  (world) =>
    world.replicas.filter(({ name }) => names.length === 0 || names.includes(name));
const ofNats = (world) => [world.cluster];

async function stop(replica, signal) {
  replica.process.kill(signal);
  await replica.process.exited;
}

async function during(begin, ms, end) {
  await begin();
  await delay(ms);
  await end();
}

/** Stopped for longer than a lease, so it wakes to find its tasks in other hands. */
const freeze = ({ process }, ms) =>
  during(
    () => process.kill('SIGSTOP'),
    6000 + ms,
    () => process.kill('SIGCONT'),
  );
const restart = (signal) => (replica, ms) => during(() => stop(replica, signal), ms, replica.start);
/** Node's `rmSync` stops halfway, without an error, when a service renames a file under it. */
function wipe({ disk }) {
  for (let tries = 0; tries < 20; tries++) if (spawnSync('rm', ['-rf', `${disk.path}/home`]).status === 0) return;
  throw new Error(`${disk.path} cannot be wiped`);
}
const outage = (name) => ({
  targets: () => [name],
  inject: (_, ms, world) =>
    during(
      () => world.down.add(name),
      2 * ms,
      () => world.down.delete(name),
    ),
});
/** One node at a time, as a cluster of three can lose no more. */
const onNode = (inject) => ({
  targets: ofNats,
  inject: (cluster, ms, _, roll) => inject(cluster.nodes[roll % 3], ms, cluster),
});

/** Each fault strikes one target that no other fault holds, lasts about `ms`, and is mended when it returns. */
export const FAULTS = {
  'SIGKILL of a service': { targets: ofService(), inject: restart('SIGKILL') },
  'SIGKILL of an executor': { targets: ofService('executor'), inject: restart('SIGKILL') },
  'SIGTERM of a service': { targets: ofService(), inject: restart('SIGTERM') },
  'SIGSTOP of a service': { targets: ofService(), inject: freeze },
  'SIGSTOP of an executor': { targets: ofService('executor'), inject: freeze },
  'a disk wiped under a service': { targets: ofService('executor', 'verifier'), inject: wipe },
  'an executor lost with its disk': {
    targets: ofService('executor'),
    inject: (replica, ms) => during(() => stop(replica, 'SIGKILL').then(() => wipe(replica)), ms, replica.start),
  },
  "a service's disk full": {
    targets: ofService('executor', 'verifier'),
    inject: ({ disk }, ms) => during(disk.fill, ms, disk.free),
  },
  "the sandboxes' disk full": {
    targets: (world) => [world.sandboxDisk],
    inject: (disk, ms) => during(disk.fill, ms, disk.free),
  },
  'a sandbox killed': {
    targets: () => ['sandboxes'],
    async inject(_, _ms, world, roll) {
      const look = () => sandboxesOf(world).then((found) => (found.sandboxes.length > 0 ? found : delay(200)));
      const { driver, sandboxes } = await eventually('a sandbox', look, 20_000).catch(() => ({}));
      if (!sandboxes) return false;
      // The service that lost it may be removing its files at the same moment.
      await driver.destroy(sandboxes[roll % sandboxes.length].id).catch(() => {});
    },
  },
  'a NATS node killed': onNode((node, ms) => during(node.kill, ms, node.start)),
  'a NATS node frozen': onNode(freeze),
  'a NATS node cut off': onNode((node, ms, { cutOff, heal }) =>
    during(
      () => cutOff(node),
      2 * ms,
      () => heal(node),
    ),
  ),
  'all of NATS killed': {
    targets: ofNats,
    inject({ nodes }, ms) {
      const all = (name) => () => Promise.all(nodes.map((node) => node[name]()));
      return during(all('kill'), ms, all('start'));
    },
  },
  'the git remote down': outage('remote'),
  'the model down': outage('model'),
};

/** Strikes `count` times, with every kind of fault in turn in a random order. Resolves to a tally once all is mended. */
export async function injectFaults(world, random, count, { kinds = Object.keys(FAULTS), ready }) {
  const held = new Map();
  const tally = {};
  let bag = [];
  for (let struck = 0; struck < count; await delay(random.between(300, 1500))) {
    await ready(struck);
    if (bag.length === 0) bag = random.shuffle(kinds);
    const [ms, roll] = [random.between(500, 3000), Math.floor(random.between(0, 3000))];
    const free = (kind) => FAULTS[kind].targets(world).filter((target) => !held.has(target));
    const kind = bag.find((each) => free(each).length > 0);
    if (!kind) continue;
    bag.splice(bag.indexOf(kind), 1);
    const target = free(kind)[roll % free(kind).length];
    struck++;
    world.history.push({ at: new Date().toISOString(), kind, target: target.name, pid: target.process?.pid });
    const mended = Promise.resolve(FAULTS[kind].inject(target, ms, world, roll)).then((hit) => {
      if (hit === false) struck--;
      else tally[kind] = (tally[kind] ?? 0) + 1;
      held.delete(target);
    });
    held.set(target, mended);
  }
  await Promise.all(held.values());
  return tally;
}
