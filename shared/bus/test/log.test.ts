import { randomBytes } from 'node:crypto';
import t from 'tap';
import { submitted } from '../../../tests/support/in-process.ts';
import { patiently, startNats } from '../../../tests/support/nats.ts';
import { eventually } from '../../../tests/support/wait.ts';
import { buckets, openBus } from '../src/index.ts';
import { TaskLog } from '../src/task-log.ts';

const nats = await startNats();
const env = { OPAV_NATS_URL: nats.url };
const buses = await Promise.all([1, 2, 3].map(() => openBus(env, 'test')));
const [one, two] = buses;
t.teardown(async () => {
  await Promise.all(buses.map((bus) => bus[Symbol.asyncDispose]()));
  await nats.kill();
});
const told = (text) => ({ type: 'task.told', text });
const texts = (events) => events.filter((event) => event.type === 'task.told').map((event) => event.text);

t.test('services that start together agree on the installation', async (t) => {
  t.equal(new Set(buses.map((bus) => bus.installation)).size, 1);
});

t.test('racing writers lose nothing, and every view has the same order', async (t) => {
  const logs = await Promise.all(buses.map((bus) => bus.follow('race')));
  await Promise.all(logs.flatMap((log, i) => Array.from({ length: 20 }, (_, n) => log.append(told(`${i}.${n}`)))));
  const stored = texts((await one.read('race')).events);
  t.equal(new Set(stored).size, 60);
  t.equal(stored.length, 60);
  for (const log of logs) {
    await log.until(() => log.events.length === 60);
    t.same(texts(log.events), stored);
    log[Symbol.dispose]();
  }
});

t.test('a conditional append is decided afresh when another writer gets in first', async (t) => {
  using a = await one.follow('once');
  using b = await two.follow('once');
  const won = await Promise.all([a, b].map((log) => log.append((state) => !state.submitted && submitted())));
  t.same(won.sort(), [false, true]);
});

t.test('nothing follows the end', async (t) => {
  using log = await one.follow('over');
  await log.fail('no luck');
  t.equal(await log.append(told('late')), false);
});

t.test('an event above the payload limit arrives whole', async (t) => {
  using writer = await one.follow('large');
  using reader = await two.follow('large');
  const text = randomBytes(1_500_000).toString('hex');
  await writer.append(told(text));
  t.ok((await reader.until(() => reader.events[0])).text === text);
});

t.test('long details are cut, and kept whole in the object store', async (t) => {
  using log = await one.follow('details');
  await log.append(submitted());
  const details = { file: 'a.js', diff: '+x\n'.repeat(100_000) };
  await log.raise({ trigger: 'approval', summary: 'Look.', details, covers: [] });
  const shown = log.state.open.escalation.details;
  t.match(shown, { file: 'a.js', diff: /\[268000 more characters\]$/ });
  t.same(JSON.parse(Buffer.from(await two.blobs.get(shown.blob))), details);
});

t.test('a stray message on the events subject is not taken for an event', async (t) => {
  using log = await one.follow('stray');
  const forged = { type: 'task.ended', status: 'succeeded', v: 1, at: new Date().toISOString(), writer: 'x' };
  one.nats.publish('opav.events.stray', JSON.stringify(forged));
  one.nats.publish('opav.events.stray', 'not JSON');
  await log.append(told('real'));
  t.same(
    log.events.map((event) => event.type),
    ['task.told'],
  );
});

t.test('an append waits out a restart of NATS, and is stored once', async (t) => {
  using writer = await one.follow('restart');
  using reader = await two.follow('restart');
  await writer.append(told('before'));
  await nats.kill();
  const appended = writer.append(told('during'));
  await nats.start();
  t.ok(await appended);
  await reader.until(() => reader.events.length === 2);
  t.same(texts((await two.read('restart')).events), ['before', 'during']);
});

t.test('an unreachable NATS is named, and its password is not', async (t) => {
  const gone = await startNats();
  await gone.kill();
  const error = await openBus({ OPAV_NATS_URL: gone.url.replace('//', '//me:hunter2@') }, 'test').catch((e) => e);
  t.match(error, { name: 'OpavError', message: `Cannot reach NATS at 127.0.0.1:${gone.port}` });
  t.notMatch(error.message, 'hunter2');
});

t.test('a view fed by milestones sees a whole log at the next one, and can append to a busy log', async (t) => {
  using busy = await one.follow('dozing');
  using dozing = await two.follow('dozing', 'milestones');
  await busy.append(submitted());
  const step = () => busy.append({ type: 'model.reserved', usd: 1 });
  for (let count = 0; count < 30; count++) await step();
  let landed = false;
  const telling = dozing.append(told('Hello')).then(() => (landed = true));
  while (!landed) await step().then(() => busy.catchUp());
  await Promise.all([telling, busy.fail('over')]);
  await dozing.until((state) => state.ended);
  t.same(dozing.events, busy.events);
});

t.test('reading leaves no consumers to pile up on the server', async (t) => {
  const sizes = [0, 1, 512 * 1024, 1_200_000];
  for (const bytes of sizes.map((size) => randomBytes(size))) {
    t.ok(bytes.equals(await two.blobs.get(await one.blobs.put('reader', bytes))), `a blob of ${bytes.length} bytes`);
  }
  await one.index.put(await one.read('reader'));
  await two.index.list();
  for await (const _ of two.index.watch(two.closed)) break;
  const count = async (stream) => (await patiently(() => one.manager.streams.info(stream))).state.consumer_count;
  t.equal(await count(`OBJ_${buckets.blobs}`), 0);
  await t.resolves(eventually("the list's consumers to go", async () => (await count(`KV_${buckets.tasks}`)) === 0));
});

t.test('an append is written once though its acknowledgement is lost and the next reads are stale', async (t) => {
  let staleReads = 3;
  const partitioned = {
    append: (...args) => one.logs.append(...args).then(() => undefined),
    read: async (...args) => (staleReads-- > 0 ? [] : one.logs.read(...args)),
    listen: () => ({ unsubscribe() {} }),
  };
  using log = new TaskLog('partitioned', partitioned, one.blobs, 'events');
  t.ok(await log.append(told('once')));
  t.same(texts((await two.read('partitioned')).events), ['once']);
});
