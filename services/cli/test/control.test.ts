import { once } from 'node:events';
import net from 'node:net';
import t from 'tap';
import { receive, send } from '../src/stack/control.ts';

t.test('an announcement to a client that has just left is no crash', async (t) => {
  const server = net.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  net.connect(server.address().port, '127.0.0.1').end();
  const [client] = await once(server, 'connection');
  receive(client, () => {});
  await once(client, 'end');
  send(client, { type: 'ready' });
  await new Promise((resolve) => client.once('close', resolve));
  t.match(client.errored, { code: 'EPIPE' });
});
