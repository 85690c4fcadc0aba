import { Duplex } from 'node:stream';
import type { Wire } from './wire.ts';

/** Opens a lane as a stream. */
export function openConnection(wire: Wire, id: number): Duplex {
  const connection = new Duplex({
    read: () => lane.acknowledge(),
    write(chunk, _encoding, done) {
      lane.write(chunk);
      lane.whenSent(done);
    },
    final: (done) => lane.end(done),
    destroy(error, done) {
      lane.close();
      done(error);
    },
  });
  const lane = wire.lane(id, {
    onData: (chunk) => connection.push(chunk),
    onEnd: () => connection.push(null),
    onClose: () => connection.destroy(),
  });
  // It fails only with its wire or its peer, and 'close' tells of that.
  return connection.on('error', () => {});
}

/** Joins two connections. An orderly end passes through, and a break on either side breaks the other. */
export function splice(one: Duplex, other: Duplex): void {
  const flow = (from: Duplex, to: Duplex) => {
    from.pipe(to);
    from.on('error', () => to.destroy());
    from.on('close', () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
  };
  flow(one, other);
  flow(other, one);
}
