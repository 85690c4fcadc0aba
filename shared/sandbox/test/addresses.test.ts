import t from 'tap';
import { canonicalHost, isPublicAddress, namesServer, parseEntry, reachOf } from '../src/gate/addresses.ts';
import { upstreamFor } from '../src/gate/upstream.ts';

// These are pure functions: nothing here is resolved or connected to.

t.test('an address is public only if it is in every spelling', async (t) => {
  const inner = ['127.0.0.1', '0.0.0.0', '10.1.2.3', '172.16.0.1', '192.168.1.1', '169.254.1.1', '100.64.0.1'];
  const inner6 = ['::1', '::', 'fe80::1', 'fd00::1', 'ff02::1', '::10.0.0.1', '2002:a00:1::'];
  for (const address of [...inner, ...inner6, '224.0.0.1', '255.255.255.255'])
    t.notOk(isPublicAddress(address), address);
  for (const wrap of ['::ffff:', '64:ff9b::']) {
    t.same(
      inner.filter((address) => isPublicAddress(wrap + address)),
      [],
    );
    t.ok(isPublicAddress(`${wrap}172.32.0.1`));
  }
  for (const address of ['172.32.0.1', '11.0.0.1', '2600::1']) t.ok(isPublicAddress(address), address);
});

t.test('a host has one spelling', async (t) => {
  for (const host of ['0x7f.1', '2130706433', '127.1', '0177.0.0.1']) t.equal(canonicalHost(host), '127.0.0.1');
  t.equal(canonicalHost('Docs.EXAMPLE.com.'), 'docs.example.com');
  t.equal(canonicalHost('bücher.example'), 'xn--bcher-kva.example');
  t.equal(canonicalHost('0:0::1'), '::1');
});

t.test('what is not a host is no entry', async (t) => {
  const texts = ['', '*', '*.', 'a.*.com', 'https://a.com', 'a.com/path', 'u@a.com', 'a.com:0', 'a.com:65536', 'a b'];
  t.same(texts.filter(parseEntry), []);
});

t.test('the lists grant exactly what they name', async (t) => {
  const operator = ['git.corp.test', 'localhost', '127.0.0.1:8080'].map(parseEntry);
  const task = ['*.example.com', 'api.example.org:443'].map(parseEntry);
  const table = [
    ['git.corp.test', 22, 'any'],
    ['sub.git.corp.test', 22, 'none'],
    ['127.0.0.1', 8080, 'any'],
    ['127.0.0.1', 4222, 'none'],
    ['localhost', 4222, 'none'],
    ['a.b.example.com', 80, 'public'],
    ['example.com', 80, 'none'],
    ['badexample.com', 80, 'none'],
    ['a.example.com.other.test', 80, 'none'],
    ['api.example.org', 443, 'public'],
    ['api.example.org', 80, 'none'],
  ];
  for (const [host, port, reach] of table) t.equal(reachOf({ host, port }, operator, task), reach, `${host}:${port}`);
});

t.test("the trusted side's proxy is used as curl would use it", async (t) => {
  const env = { HTTPS_PROXY: 'proxy.test:3128', no_proxy: '.corp.test, 10.0.0.0/8,one.test:8443' };
  const via = (host, port = 443, scheme = 'https') => upstreamFor({ host, port }, scheme, env);
  for (const host of ['example.com', 'notcorp.test', '11.0.0.1', 'one.test'])
    t.equal(via(host), 'http://proxy.test:3128');
  const direct = [via('corp.test'), via('a.corp.test'), via('10.9.9.9'), via('one.test', 8443), via('localhost')];
  t.same([...direct, via('example.com', 80, 'http')].filter(Boolean), []);
});

t.test("a list names a submodule's server as it does for the gate", async (t) => {
  const list = ['*.corp.example', 'Git.Example:443'];
  const named = (url) => namesServer(list, new URL(url));
  t.ok(['https://git.corp.example/a', 'ssh://git@Git.Corp.Example/a', 'https://git.example/a'].every(named));
  t.notOk(['https://corp.example/a', 'http://git.example/a', 'ssh://git.example/a'].some(named));
});
