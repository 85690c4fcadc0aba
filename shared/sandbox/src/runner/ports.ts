import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { openConnection, splice } from '../connection.ts';
import { FIRST_RUNNER_LANE, type Port } from '../messages.ts';
import type { Wire } from '../wire.ts';

const SOCKETS = { allowHalfOpen: true, noDelay: true };
let nextLane = FIRST_RUNNER_LANE;

/** Carries each connection to one of these ports out over the wire. */
export async function listenOn(wire: Wire, ports: Port[]): Promise<void> {
  const listening = ports.map(async (address, index) => {
    const server = createServer(SOCKETS, (socket) => {
      const lane = nextLane++;
      splice(socket, openConnection(wire, lane));
      wire.send({ connection: lane, port: index });
    });
    await once(server.listen(address), 'listening').catch((error) => {
      // Not every kernel has IPv6.
      if (!address.host.includes(':')) throw error;
    });
    server.on('error', () => {});
  });
  await Promise.all(listening);
}

/** Joins a lane to a server of the sandbox's own. */
export function dial(wire: Wire, lane: number, port: number): void {
  splice(connect({ host: 'localhost', port, autoSelectFamily: true, ...SOCKETS }), openConnection(wire, lane));
}
