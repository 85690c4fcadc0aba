import type { LookupAddress, lookup } from 'node:dns';
import { EventEmitter } from 'node:events';
import { Agent, type Server as HttpServer, STATUS_CODES } from 'node:http';
import type { LookupFunction } from 'node:net';
import type { Duplex } from 'node:stream';
import { RequestError, Server } from 'proxy-chain';
import { splice } from '../connection.ts';
import type { Gate } from './gate.ts';

/** Answers with the addresses that the gate has judged, so that a name cannot change its meaning in between. */
function pinned(addresses: LookupAddress[]): LookupFunction {
  const [{ address, family }] = addresses as [LookupAddress];
  return (_host, { all }, done) => process.nextTick(() => (all ? done(null, addresses) : done(null, address, family)));
}

/**
 * A refusal that ends a byte early. A whole one would let `curl URL` exit with 0, as if the host itself had answered,
 * and nobody would learn that the task needs it.
 */
function brokenOff(status: number, message: string): string {
  const headers = ['Connection: close', 'Content-Type: text/plain', `Content-Length: ${message.length + 2}`];
  return `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers.join('\r\n')}\r\n\r\n${message}\n`;
}

/** Carries a request, or a tunnel, over a connection that `dial` makes. */
function over(dial: () => Duplex) {
  const tunnels = new EventEmitter().on('connection', (socket: Duplex) => splice(socket, dial()));
  return {
    httpAgent: Object.assign(new Agent(), { createConnection: dial }),
    customConnectServer: tunnels as HttpServer,
  };
}

/** An HTTP proxy that listens on no port: it serves the connections that it is handed. */
export function createProxy(gate: Gate): (connection: Duplex) => void {
  const proxy = new Server({
    authRealm: 'opav',
    async prepareRequestFunction({ request, hostname, port, isHttp }) {
      const route = await gate.route(hostname, port, isHttp || port === 80 ? 'http' : 'https');
      switch (route.kind) {
        case 'direct':
          return { dnsLookup: pinned(route.addresses) as typeof lookup };
        case 'beside':
          return over(route.dial);
        case 'upstream':
          return { upstreamProxyUrl: route.proxy };
        case 'refused':
          if (isHttp) request.socket.end(brokenOff(route.status, route.message));
          // proxy-chain knows its error by the name of the class, which a bundler changes.
          throw Object.assign(new RequestError(route.message, route.status), { name: 'RequestError' });
      }
    },
  });
  // proxy-chain drops a connection that has no peer address or is not open, and expects a socket's timer.
  const socketLike = { remoteAddress: '127.0.0.1', readyState: 'open', setTimeout() {} };
  return (connection) => proxy.server.emit('connection', Object.assign(connection, socketLike));
}
