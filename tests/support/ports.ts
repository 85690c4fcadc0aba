import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below a sandbox's proxy port, and below the range from which Linux serves `listen(0)` and outgoing connections. */
const [FIRST, COUNT] = [21_000, 9000];

async function tryListening(address) {
  const server = createServer().unref();
  return once(server.listen(address), 'listening').then(
    () => server,
    () => undefined,
  );
}

/**
 * A loopback port on which nothing listens, and which no other test takes while this process lives. It is for a server
 * that starts later or starts again, and for an address that must stay dead.
 */
export async function reservePort() {
  for (let tried = 0; tried < COUNT; tried++) {
    const port = FIRST + ((process.pid + tried) % COUNT);
    // The claim is the name of an abstract socket, which goes with its process.
    if (!(await tryListening({ path: `\0opav-test-port-${port}` }))) continue;
    const probe = await tryListening({ host: '127.0.0.1', port });
    if (probe) return once(probe.close(), 'close').then(() => port);
  }
  throw new Error('No port is free');
}
