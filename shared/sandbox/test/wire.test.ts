import { once } from 'node:events';
import { PassThrough, Transform } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as fc from 'fast-check';
import t from 'tap';
import { startCommand } from '../src/command.ts';
import { openConnection } from '../src/connection.ts';
import { channelOf } from '../src/driver.ts';
import { RunnerLink } from '../src/runner-link.ts';
import { Wire } from '../src/wire.ts';

const SEEDED = { seed: 7, numRuns: 60 };

/** A channel that delivers in pieces of these sizes, over and over. */
function chopped(sizes) {
  let turn = 0;
  return new Transform({
    transform(chunk, _, done) {
      for (let at = 0; at < chunk.length;) {
        const size = sizes[turn++ % sizes.length];
        this.push(chunk.subarray(at, at + size));
        at += size;
      }
      done();
    },
  });
}

function frame(kind, lane, payload, length = payload.length) {
  const header = Buffer.alloc(9);
  header.writeUInt8(kind);
  header.writeUInt32BE(lane, 1);
  header.writeUInt32BE(length, 5);
  return Buffer.concat([header, payload]);
}

const message = (value) => frame(0, 0, Buffer.from(JSON.stringify(value)));
const deafChannel = () => channelOf({ stdin: new PassThrough().resume(), stdout: new PassThrough() });

t.test('messages and lanes arrive whole and in order, however the channel cuts them', async (t) => {
  const write = fc.record({ seed: fc.uint8Array({ minLength: 1 }), size: fc.constantFrom(0, 1, 9, 65_537, 1_100_000) });
  const lanes = fc.array(fc.array(write, { maxLength: 3 }), { maxLength: 3 });
  const cuts = fc.array(fc.integer({ min: 1, max: 20 }), { maxLength: 6 }).map((sizes) => [...sizes, 50_000]);
  const property = fc.asyncProperty(fc.array(fc.jsonValue()), lanes, cuts, async (messages, writes, sizes) => {
    const [there, back, heard, last] = [chopped(sizes), chopped(sizes), [], Promise.withResolvers()];
    const sender = new Wire(back, there, { onMessage() {}, onClose: last.reject });
    const onMessage = (message) => (message.last ? last.resolve() : heard.push(message.value));
    const receiver = new Wire(there, back, { onMessage, onClose: last.reject });
    const sent = writes.map((lane) => lane.map(({ seed, size }) => Buffer.alloc(size, seed)));
    const received = sent.map((chunks, id) => {
      const [from, to] = [openConnection(sender, id), openConnection(receiver, id)];
      for (const chunk of chunks) from.write(chunk);
      from.end();
      return buffer(to);
    });
    for (const value of messages) sender.send({ value });
    sender.send({ last: true });
    const [bytes] = await Promise.all([Promise.all(received), last.promise]);
    const lanesMatch = bytes.every((got, id) => got.equals(Buffer.concat(sent[id])));
    return lanesMatch && JSON.stringify(heard) === JSON.stringify(messages);
  });
  await t.resolves(fc.assert(property, SEEDED));
});

t.test('any bytes at all end in one orderly close', async (t) => {
  const garbage = fc
    .tuple(fc.nat(6), fc.nat(2), fc.uint8Array())
    .map(([kind, lane, bytes]) => frame(kind, lane, bytes));
  const property = fc.asyncProperty(fc.array(fc.oneof(garbage, fc.uint8Array())), async (chunks) => {
    const input = new PassThrough();
    let closes = 0;
    const lane = openConnection(new Wire(input, new PassThrough(), { onMessage() {}, onClose: () => closes++ }), 1);
    const closed = Promise.all([once(lane, 'close'), once(input, 'close')]);
    input.end(Buffer.concat(chunks));
    await closed;
    return closes === 1;
  });
  await t.resolves(fc.assert(property, SEEDED));
});

t.test('a runner that breaks the protocol loses its sandbox', async (t) => {
  const table = [
    [frame(0, 0, Buffer.alloc(0), 2 ** 31), /a frame is too large/],
    [frame(1, 1, Buffer.alloc(2 ** 20 + 1)), /more than its window/],
    [Buffer.concat([frame(2, 1, Buffer.alloc(0)), frame(1, 1, Buffer.alloc(1))]), /data after its end/],
    [message({ connection: 1, port: 0 }), /broke the protocol/],
    [message({ request: 1, output: [{ pid: 'one' }] }), /malformed reply to processes/],
  ];
  for (const [bytes, cause] of table) {
    const channel = deafChannel();
    const link = new RunnerLink({ channel }, () => {});
    link.connection();
    const reply = link.ask('processes', null);
    channel.stdout.push(bytes);
    await t.rejects(reply, { name: 'SandboxLost', message: cause });
  }
});

const EXIT = {
  ...{ exitCode: 0, durationMs: 1, killedAtLimit: false, outOfMemory: false, exceeded: null, droppedBytes: 0 },
  ...{ snapshot: [], processes: [], changes: [] },
};

t.test('output that is cut short after the exit is not taken for the whole', async (t) => {
  const channel = deafChannel();
  const link = new RunnerLink({ channel, explainLoss: () => new Promise(() => {}) }, () => {});
  const { exit } = startCommand(link, 'true', { mergeOutput: true });
  channel.stdout.push(Buffer.concat([frame(1, 1, Buffer.from('half')), message({ request: 1, output: EXIT })]));
  channel.stdout.push(null);
  await t.rejects(exit, { name: 'SandboxLost', message: /its output did not/ });
});

t.test('a slow consumer gets each chunk that holds anything in turn, and the exit waits for it', async (t) => {
  const channel = deafChannel();
  const seen = [];
  async function onOutput(chunk) {
    seen.push(`${chunk} begun`);
    await nextTurn();
    seen.push(`${chunk} done`);
  }
  const { exit } = startCommand(new RunnerLink({ channel }, () => {}), 'true', { mergeOutput: true, onOutput });
  const output = [...['a', '', 'b'].map((text) => frame(1, 1, Buffer.from(text))), frame(2, 1, Buffer.alloc(0))];
  channel.stdout.push(Buffer.concat([...output, frame(4, 1, Buffer.alloc(0)), message({ request: 1, output: EXIT })]));
  await exit;
  t.same(seen, ['a begun', 'a done', 'b begun', 'b done']);
});
