import http from 'node:http';
import https from 'node:https';
import { type Environment, proxyEnvFor } from '@opav/protocol';

/**
 * The little of `fetch` that providers use, over connections that stay open while a command runs. The built-in one
 * closes them after four seconds, ignores proxy settings, and has an idle limit that cannot be set.
 */
export function createFetch(idleSeconds: number, env: Environment): typeof fetch {
  const agents = new Map<string, http.Agent>();
  // Node takes some 25 ms to load these classes on first use, which would otherwise delay the first request.
  void new Response('');

  return (input, { method, headers, body, signal } = {}) =>
    new Promise((resolve, reject) => {
      const url = new URL(String(input));
      const client = url.protocol === 'https:' ? https : http;
      const newAgent = () => new client.Agent({ keepAlive: true, proxyEnv: proxyEnvFor(url, env) });
      const agent = agents.getOrInsertComputed(url.origin, newAgent);

      const options = { method, agent, headers: headers as Record<string, string>, signal: signal ?? undefined };
      let answer: http.IncomingMessage | undefined;
      const request = client.request(url, { ...options, timeout: idleSeconds * 1000 }, (message) => {
        answer = message;
        try {
          resolve(asResponse(message));
        } catch (error) {
          request.destroy(error as Error);
        }
      });
      request.on('timeout', () => (answer ?? request).destroy(new Error(`nothing came for ${idleSeconds} s`)));
      request.on('error', reject).end(body);
    });
}

function asResponse(message: http.IncomingMessage): Response {
  const body = new ReadableStream<Uint8Array>({
    start(stream) {
      message.on('data', (chunk) => stream.enqueue(chunk));
      message.on('end', () => stream.close());
      message.on('error', (error) => stream.error(error));
    },
    cancel() {
      message.removeAllListeners('data').removeAllListeners('end').destroy();
    },
  });
  const headers = message.headers as Record<string, string>;
  return new Response(body, { status: message.statusCode, statusText: message.statusMessage, headers });
}
