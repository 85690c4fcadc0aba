import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { scratch } from '../../../tests/support/scratch.ts';
import { serve } from './support.ts';

/** One tiny package in the layout of each registry, and a git repository. */
const PUBLISH = String.raw`
tls='-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2'
openssl req -x509 $tls -subj /CN=authority -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem
openssl req -x509 $tls -subj /CN=mock -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
  -addext subjectAltName=DNS:allowed.test,DNS:other.test -keyout tls.key -out tls.pem
mkdir -p package tiny-1.0.dist-info npm pip/tiny go/tiny.test/tiny/@v cargo/ti/ny git/info
echo '{"name":"tiny","version":"1.0.0"}' >package/package.json && tar czf npm/tiny.tgz package
echo '{"name":"tiny","dist-tags":{"latest":"1.0.0"},"time":{"1.0.0":"2020-01-01T00:00:00Z"},"versions":{"1.0.0":{"name":"tiny","version":"1.0.0",
  "dist":{"tarball":"https://allowed.test/npm/tiny.tgz","shasum":"'$(sha1sum <npm/tiny.tgz | cut -c-40)'"}}}}' >npm/tiny
printf 'Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n' >tiny-1.0.dist-info/METADATA
printf 'Wheel-Version: 1.0\nTag: py3-none-any\n' >tiny-1.0.dist-info/WHEEL
python3 -m zipfile -c pip/tiny/tiny-1.0-py3-none-any.whl tiny-1.0.dist-info
echo '<!DOCTYPE html><a href="tiny-1.0-py3-none-any.whl">tiny-1.0-py3-none-any.whl</a>' >pip/tiny/index.html
echo v1.0.0 >go/tiny.test/tiny/@v/list
echo '{"Version":"v1.0.0"}' >go/tiny.test/tiny/@v/v1.0.0.info
echo 'module tiny.test/tiny' >go/tiny.test/tiny/@v/v1.0.0.mod
echo '{"dl":"https://allowed.test/cargo"}' >cargo/config.json
printf '{"name":"tiny","vers":"1.0.0","deps":[],"features":{},"cksum":"%064d"}\n' 0 >cargo/ti/ny/tiny
printf '%040d\trefs/heads/tiny\n' 1 >git/info/refs; echo 'ref: refs/heads/tiny' >git/HEAD
echo tiny >page`;

/**
 * A company's proxy on loopback, with its own certificate authority. It connects nowhere: every tunnel ends at its own
 * server, which answers for `allowed.test` and `other.test` alike. `asked` holds the targets that got this far.
 */
export async function mockInternet(t) {
  const root = scratch('internet');
  execFileSync('bash', ['-ec', PUBLISH], { cwd: root, stdio: 'pipe' });
  const [key, cert] = ['tls.key', 'tls.pem'].map((name) => readFileSync(join(root, name)));
  const origin = createServer({ key, cert }, (request, response) => {
    const file = join(root, request.url.split('?')[0].replace(/\/$/, '/index.html'));
    if (!existsSync(file)) return response.writeHead(404).end();
    response
      .writeHead(200, { 'content-type': file.endsWith('.html') ? 'text/html' : 'text/plain' })
      .end(readFileSync(file));
  });
  await once(origin.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => origin.close().closeAllConnections());

  const { server, port, requests: asked } = await serve(t);
  server.on('connect', (request, socket) => {
    asked.push(request.url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    origin.emit('connection', socket);
    t.teardown(() => socket.destroy());
  });
  const proxy = `http://127.0.0.1:${port}`;
  return { asked, env: { http_proxy: proxy, https_proxy: proxy, SSL_CERT_FILE: join(root, 'ca.pem') } };
}
