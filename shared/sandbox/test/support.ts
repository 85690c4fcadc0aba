import { once } from 'node:events';
import { createServer } from 'node:http';

/** In a command, the process id of its sandbox's runner. */
export const RUNNER = '$(cut -d" " -f4 /proc/$PPID/stat)';

/** What a script prints, both streams together. */
export async function said(sandbox, script, options = {}) {
  return `${(await sandbox.capture(script, { mergeOutput: true, ...options })).stdout}`.trimEnd();
}

/** An HTTP server on loopback that notes each request. */
export async function serve(t, answer = (_request, response) => response.end('hello')) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return { server, requests, port: server.address().port };
}

/** Asks for a URL with bash alone, which every image has. */
export const bashGet = (port, target) =>
  `exec 3<>/dev/tcp/127.0.0.1/${port} && printf 'GET ${target} HTTP/1.1\\r\\nHost: x\\r\\nConnection: close\\r\\n\\r\\n' >&3 && cat <&3`;
