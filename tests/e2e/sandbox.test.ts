import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { call, plan, scriptedModel, shell } from '../support/model.ts';
import { FIX, makeRepo } from '../support/repo.ts';
import { scratch } from '../support/scratch.ts';
import { startStack } from '../support/stack.ts';

/** TEST_FULL_SIZE=1 prints 5 GB and writes 2 GB, under the default limit on processes. */
const [PRINTED, WRITTEN, resources] = process.env.TEST_FULL_SIZE
  ? ['5G', '2G', {}]
  : ['80M', '150M', { processes: 150 }];
const OPAV_POLICY = join(scratch(), 'policy.json');
writeFileSync(OPAV_POLICY, JSON.stringify({ repos: [{ repo: '**', resources }] }));

const model = await scriptedModel();
t.teardown(() => model.close());
const stack = await startStack(t, { env: { ...model.env, OPAV_POLICY, SERVICE_ONLY: 'hidden' } });
const checks = { test: 'node --test' };

/** What the model is told of each command. */
async function toldOf(t, commands) {
  const chat = model.script(t.name, [
    plan(),
    ...commands.map((command) => shell(command)),
    call('ask', { question: 'More?' }),
  ]);
  let status = await stack.run({ repo: makeRepo().path, task: t.name, checks });
  if (status.escalation?.trigger === 'domain') status = await stack.decide(status, 'approve');
  t.equal(status.escalation?.trigger, 'question', status.reason ?? status.escalation?.summary);
  await stack.client.cancel(status.id);
  return chat.requests.slice(2).map(({ news }) => news);
}

t.test("a command finds neither opav's state, nor the services' environment, nor NATS", async (t) => {
  writeFileSync(join(stack.home, 'state'), 'hidden');
  const greeting = `exec 3<>/dev/tcp/127.0.0.1/${stack.nats.port} && head -n1 <&3`;
  const [state, environment, direct, proxied] = await toldOf(t, [
    `cat ${stack.home}/state; ls ${stack.nats.dir}; true`,
    'echo found $(cat /proc/[0-9]*/environ 2>/dev/null | grep -ac -e SERVICE_ONLY -e OPAV_)',
    `(${greeting}); true`,
    `curl -sS --noproxy '' --proxytunnel http://127.0.0.1:${stack.nats.port}; true`,
  ]);
  t.match(state, /No such file.*No such file/s);
  t.match(environment, /found 0/);
  t.match(direct, /refused/);
  t.match(proxied, /403/, 'even with an approval');
});

t.test('a flood, a swarm and a huge file harm nobody, and the model is told', async (t) => {
  const bystander = stack.run({ repo: makeRepo().path, task: 'Mend add', checks, steps: [FIX] });
  const [flood, swarm, huge, after] = await toldOf(t, [
    `yes 'a line of output' | head -c ${PRINTED}`,
    'for i in $(seq 10000); do sleep 600 & done',
    `head -c ${WRITTEN} /dev/zero >huge.bin`,
    'rm huge.bin; echo "$(ls -d /proc/[0-9]* | wc -l) processes"',
  ]);
  t.match(flood, /MiB of it were dropped/);
  t.ok(flood.length < 50_000);
  t.match(swarm, /more than its limit of \d+ processes/);
  t.match(huge, /huge\.bin is left out of the work/);
  t.match(after, /\b\d processes/);
  t.equal((await bystander).status, 'succeeded');
  t.ok(stack.processes.every(({ running }) => running));
});
