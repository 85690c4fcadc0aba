import { homedir } from 'node:os';
import t from 'tap';
import { scratch } from '../../../tests/support/scratch.ts';
import { bubblewrapDriver } from '../src/bubblewrap/driver.ts';
import { findProgram } from '../src/find-program.ts';
import { openSandbox } from '../src/open-sandbox.ts';
import { mockInternet } from './mock-internet.ts';
import { said, serve } from './support.ts';

const internet = await mockInternet(t);
const [named, unnamed] = [await serve(t, (request, response) => request.pipe(response)), await serve(t)];
const { PATH, RUSTUP_HOME = `${homedir()}/.rustup` } = process.env;
const env = { PATH, RUSTUP_HOME, HOME: scratch('home'), ...internet.env };
const labels = {
  installation: 'gate',
  task: 'gate',
  role: 'work',
  processSeconds: 300,
  deadline: Date.now() + 600_000,
};
const rules = {
  operator: ['allowed.test', `localhost:${named.port}`],
  task: [`localhost:${unnamed.port}`],
  isRegistry: async ({ host }) => host === 'registry.test',
};
const sandbox = await openSandbox(bubblewrapDriver(env), { labels, secrets: {}, rules }, env);
t.teardown(() => sandbox.destroy());

const MANIFEST = `'[package]\nname="a"\nversion="0.0.0"\n[lib]\npath="a.rs"\n[dependencies]\ntiny={version="1",registry="mock"}'`;
/** Each prints "tiny" once it has got something from $URL. */
const TOOLS = {
  curl: 'curl -fsS $URL/page',
  git: 'git ls-remote $URL/git',
  node: `node -e "fetch('$URL/page').then((response) => response.text()).then(console.log)"`,
  npm: 'echo {} >package.json; npm install tiny --registry $URL/npm --fetch-retries 0 && ls node_modules',
  // On Node 26, pnpm 10 drops a proxy's tunnel if the server's TLS greeting has come before it looks. So it needs retries.
  pnpm: 'echo {} >package.json; echo "{ fetchRetries: 40, fetchRetryMintimeout: 1, fetchRetryMaxtimeout: 1 }" >pnpm-workspace.yaml; pnpm add tiny --registry $URL/npm/ && ls node_modules',
  python3: 'python3 -m pip download tiny --index-url $URL/pip --retries 0 && ls',
  go: 'GOPROXY=$URL/go GONOSUMDB=tiny.test go list -m tiny.test/tiny@latest',
  cargo: `echo ${MANIFEST} >Cargo.toml; CARGO_NET_RETRY=0 CARGO_REGISTRIES_MOCK_INDEX=sparse+$URL/cargo/ cargo generate-lockfile && cat Cargo.lock`,
};

for (const [tool, script] of Object.entries(TOOLS)) {
  const skip = !findProgram(tool, env) && `${tool} is not on PATH`;
  t.test(`${tool} reaches an allowed host, and fails on another`, { skip }, async (t) => {
    const from = (host) => sandbox.capture(`cd $(mktemp -d); ${script}`, { env: { URL: `https://${host}` } });
    const allowed = await from('allowed.test');
    t.equal(allowed.exitCode, 0, `${allowed.stderr}${allowed.stdout}`);
    t.match(`${allowed.stdout}`, /tiny/);
    const other = await from('other.test');
    t.not(other.exitCode, 0);
    t.match(other.blockedHosts, [{ host: 'other.test', port: 443, reason: 'not_listed' }]);
    t.notOk(internet.asked.includes('other.test:443'));
  });
}

t.test('a refusal is a 403, and fails even a client that ignores the status', async (t) => {
  t.match(await said(sandbox, 'curl -sS https://other.test'), /403/);
  const plain = await sandbox.capture('curl -s http://OTHER.test./');
  t.not(plain.exitCode, 0);
  t.match(`${plain.stdout}`, /opav blocked other\.test: it is not on the task's allowlist/);
});

t.test("plain HTTP and a package manager's registry go through the upstream proxy", async (t) => {
  t.equal(await said(sandbox, 'curl -s http://allowed.test/a http://registry.test/b'), 'hellohello');
  t.same(internet.asked.slice(-2), ['http://allowed.test/a', 'http://registry.test/b']);
});

t.test('neither a task nor an approval opens a private address', async (t) => {
  sandbox.allow([`127.0.0.1:${unnamed.port}`]);
  for (const target of ['localhost', '127.0.0.1', '--proxytunnel localhost']) {
    const result = await sandbox.run(`curl -s --noproxy '' ${target}:${unnamed.port}`);
    t.match(result.blockedHosts, [{ port: unnamed.port, reason: 'private_address' }], target);
  }
  t.same(unnamed.requests, []);
});

t.test('large bodies pass both ways, several at once', async (t) => {
  const routes = ['', "--noproxy ''", "--noproxy '' --proxytunnel"];
  const echo = (route) => `curl -sS ${route} --data-binary @body localhost:${named.port} | cmp - body && echo same`;
  await sandbox.run('head -c 6M /dev/urandom >body');
  t.same(await Promise.all(routes.map((route) => said(sandbox, echo(route)))), ['same', 'same', 'same']);
});
