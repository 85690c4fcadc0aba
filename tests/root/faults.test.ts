import t from 'tap';
import { FAULTS } from '../faults/faults.ts';
import { leftovers } from '../faults/machine.ts';
import { submit } from '../faults/people.ts';
import { runRound } from '../faults/round.ts';
import { unfencedProgram } from '../faults/unfenced.ts';
import { scope } from '../support/outside-tap.ts';
import { eventually } from '../support/wait.ts';

// What these do hangs on the very moment that they strike, so they are left to the long round.
const CHANCY = ["the sandboxes' disk full", 'a NATS node cut off', 'a NATS node frozen'];
const kinds = Object.keys(FAULTS).filter((kind) => !CHANCY.includes(kind));

t.test('a round of faults loses no task and does nothing twice', async (t) => {
  const { violations, tally, world } = await runRound(t, { seed: 1, tasks: 24, faults: kinds.length, kinds });
  t.same(violations, []);
  t.ok(Object.keys(tally).length >= kinds.length - 1, 'the faults struck');

  const steps = [{ action: 'shell', command: 'sleep 200' }];
  await submit(world.stack.client, { id: 'lingering', repo: world.repos[0].url, task: 'Linger', steps });
  const isSeen = async () => /sandbox of lingering is left.*is left: sleep 200/.test((await leftovers(world)).join());
  await t.resolves(eventually('leftovers', isSeen, 120_000), 'the checker would see a sandbox and its processes');
  await world.stack.client.cancel('lingering');
  await eventually('them to go', async () => (await leftovers(world)).length === 0);
});

t.test('the checker notices when the fencing is broken', async (t) => {
  const round = { tasks: 10, faults: 1, kinds: ['SIGSTOP of an executor'], patienceMs: 15_000 };
  const program = unfencedProgram();
  // A round that is merely slow has tasks with no end.
  const BROKEN = /one end: (?!0 )|one decision|only the holder writes|no effect twice/;
  let found = '';
  // Two writers must meet, which is likely but not sure in any one round.
  for (let seed = 2; seed < 7 && !BROKEN.test(found); seed++) {
    await using world = scope();
    found = (await runRound(world, { ...round, seed, program })).violations.join('\n');
  }
  t.match(found, BROKEN);
});
