import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { BIN } from '../../scripts/places.ts';
import { startChild } from './child.ts';
import { reservePort } from './ports.ts';
import { scratch } from './scratch.ts';

/** The server that `./opav` gets, and one new enough for a cluster. TEST_NATS_SERVER names a build to use for both. */
const USUAL = process.env.TEST_NATS_SERVER ?? 'nats-server';
export const CURRENT_NATS = process.env.TEST_NATS_SERVER ?? join(BIN, 'nats-server-current');

/** A real nats-server with JetStream on a loopback port. `config` is added to its configuration; `dir` is its store. */
export async function startNats({ config = '', port = undefined, dir = scratch('nats'), program = USUAL } = {}) {
  const syncs = !/v2\.9\./.test(execFileSync(program, ['-v'], { encoding: 'utf8' }));
  port ??= await reservePort();
  const server = {
    dir,
    url: `nats://127.0.0.1:${port}`,
    port,
    process: undefined,
    /** Starts it again, on the same port and store. */
    async start() {
      const store = `store_dir: ${JSON.stringify(dir)}${syncs ? ', sync_interval: always' : ''}`;
      writeFileSync(join(dir, 'nats.conf'), `host: 127.0.0.1\nport: ${port}\njetstream { ${store} }\n${config}`);
      server.process = startChild(program, ['-c', join(dir, 'nats.conf')]);
      await server.process.printed(/Server is ready/);
    },
    async kill() {
      server.process.kill('SIGKILL');
      await server.process.exited;
    },
  };
  await server.start();
  return server;
}

/** A server that waits for its disk, or a cluster that is choosing a leader, does not answer in time. */
export const patiently = (ask) => pRetry(ask, { retries: 60, minTimeout: 100, maxTimeout: 1000, maxRetryTime: 60_000 });

/** Every message that a stream holds, in order, read without any of opav's code. */
export async function messagesOf({ manager }, stream) {
  const { state } = await patiently(() => manager.streams.info(stream));
  const messages = [];
  for (let seq = state.first_seq; state.messages > 0 && seq <= state.last_seq; seq++) {
    messages.push(await patiently(() => manager.streams.getMessage(stream, { seq })));
  }
  return messages.filter(Boolean);
}
