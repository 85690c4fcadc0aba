import { globSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { headers } from '@nats-io/transport-node';
import { SERVICES } from '@opav/protocol';
import t from 'tap';
import { scene } from '../recorded/scene.ts';
import { jsonLines } from '../support/local.ts';
import { startStack } from '../support/stack.ts';

const recordings = globSync(`${import.meta.dirname}/../recorded/*.jsonl`);
t.ok(recordings.length > 0, 'there is a recording');

for (const file of recordings) {
  t.test(`what ${basename(file, '.jsonl')} stored opens whole, and its paused task goes on`, async (t) => {
    const { repo, env } = await scene(t);
    const stack = await startStack(t, { env, services: [] });
    const { client } = stack;
    const messages = jsonLines(readFileSync(file, 'utf8'));
    for (const { subject, json, base64, headers: given } of messages) {
      const head = headers();
      for (const [name, value] of Object.entries(given)) head.set(name, value);
      await client.bus.jetstream.publish(subject, json ? JSON.stringify(json) : Buffer.from(base64, 'base64'), {
        headers: head,
        timeout: 30_000,
      });
    }

    for (const id of ['paused', 'succeeded', 'failed', 'rejected']) {
      const recorded = messages.filter(({ subject }) => subject === `opav.log.${id}`).map(({ json }) => json);
      t.has((await client.record(id)).events, recorded, `no field of ${id} is dropped`);
      t.equal((await client.status(id)).status, id);
    }
    t.match(await client.bus.index.get('succeeded'), { status: 'succeeded', branch: /^devin\// });

    await Promise.all(SERVICES.map((name) => stack.start(name)));
    const done = await stack.decide(await client.status('paused'), 'approve');
    t.match(done, { status: 'succeeded', verification: { functional: { proved: true } } });
    t.equal(
      repo.git('log', '--format=%s', `main..${done.branch}`),
      'fix: add the two numbers\ndocs: say what add.sh does',
    );
  });
}
