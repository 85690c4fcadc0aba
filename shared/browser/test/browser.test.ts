import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { Redactor } from '@opav/rules';
import { openTrialSandbox } from '@opav/sandbox';
import t from 'tap';
import { serve } from '../../../tests/support/chat-server.ts';
import { scratch } from '../../../tests/support/scratch.ts';
import { PASSWORD, startSite, UNLISTED } from '../../../tests/support/site.ts';
import { Browser } from '../src/index.ts';

const slow = await serve((_, response) => setTimeout(() => response.end('At last'), 1000));
t.teardown(slow.close);
let version = 0;
const changing = await serve((_, response) => response.end(`Version ${version}`));
t.teardown(changing.close);
const shadowed = (secret) => `<button>Outer</button><div><template shadowrootmode="open"><style>p { margin: 0 }</style>
<p>Build failed with <code>${secret}</code></p><i hidden>Unseen</i><button onclick="this.innerText = 'Retried'">Retry</button></template></div>`;
const site = await startSite(t, {
  '/framed': '<h1>Shop</h1><iframe src="/checkout" width="900"></iframe>',
  '/lazy': `<h1>Guide</h1><p style="height:20000px"></p><iframe loading="lazy" src="/plain"></iframe>
<iframe srcdoc="<b>Inline</b>"></iframe>`,
  '/tabs': '<a href="/plain" target="_blank">Open</a><select><option>Red<option>Blue</select><i>a</i><i>b</i>',
  '/slow-tab': `<a href="${slow.url}" target="_blank">Open</a>`,
  '/other-leak': '<h1>Settings</h1><p>The password is <code>tulip-harbour-1744</code></p>',
  '/shadow': shadowed(PASSWORD),
  '/other-shadow': shadowed('tulip-harbour-1744'),
  '/twins': '<button>Delete</button><iframe src="/save"></iframe>',
  '/save': '<button>Save</button>',
  '/soon': "<script>setTimeout(() => fetch('/late').then((r) => r.text()).then((t) => document.write(t)), 50)</script>",
});

async function startTlsSite() {
  const folder = scratch('tls');
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=opav-tests -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, to) => to.end('Over TLS'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return { cert, host: `127.0.0.1:${server.address().port}` };
}

const [trusted, untrusted] = [await startTlsSite(), await startTlsSite()];
const hosts = [site, new URL(slow.url), new URL(changing.url), trusted, untrusted].map(({ host }) => host);
const env = { ...process.env, OPAV_DOMAINS: hosts.join(), SSL_CERT_FILE: trusted.cert };
const browser = await Browser.start(await openTrialSandbox({ env, labels: { role: 'browser' } }));
t.teardown(() => browser.close());

const textOf = async (selector = undefined) => (await browser.text(selector)).text;
const problemOf = (operation) => browser.attempt(operation).then(String, ({ message }) => message);

t.test("trusts the operator's authorities, and no others", async (t) => {
  await browser.navigate(`https://${trusted.host}/`);
  t.equal(await textOf(), 'Over TLS');
  t.match(await problemOf(() => browser.navigate(`https://${untrusted.host}/`)), /did not load: net::ERR_CERT/);
});

t.test('knows a host off the list, over either scheme, and goes on from there', async (t) => {
  for (const url of [`http://${UNLISTED}/`, `https://${UNLISTED}/`]) {
    await browser.navigate(url);
    t.match(browser.detour, { host: UNLISTED, url, reason: 'not_listed' });
    t.equal(browser.url, undefined);
  }
  await browser.navigate(`${site.url}/soon`);
  t.equal(browser.detour, undefined);
  t.match(await textOf(), 'currency', 'a load that a script begins is waited for');
});

t.test('sees into frames, and tells what a click would really hit', async (t) => {
  await browser.navigate(`${site.url}/framed`);
  t.match(await textOf(), /Shop.*Checkout/s);
  t.ok((await browser.elements()).some(([selector]) => selector === 'input#card'));
  t.match((await browser.target('#card')).control, { kind: 'field', label: /Card number/ });
  t.match((await browser.target('#go span')).control, { kind: 'button', label: 'Continue', submits: { length: 3 } });
  t.match(await problemOf(() => browser.target('iframe')), 'That is a frame');
});

t.test('does not wait for a frame that loads only when it is scrolled to', async (t) => {
  await browser.navigate(`${site.url}/lazy`);
  await browser.attempt(async () => {
    t.equal(await textOf('b'), 'Inline');
    t.match(await textOf(), /Guide\s+Inline/);
    t.ok((await browser.screenshot(undefined, new Redactor())).png.length > 0);
  });
});

t.test('fills a list, follows a new tab, and never guesses among matches', async (t) => {
  await browser.navigate(`${site.url}/tabs`);
  await (await browser.target('select')).fill('Blue');
  t.equal(await textOf('select'), 'Blue');
  t.match(await problemOf(() => browser.target('i')), '2 elements match');
  t.match(await problemOf(() => browser.text('a[')), /parsing css selector/);
  await (await browser.target('a')).click();
  t.equal(browser.url, `${site.url}/plain`);
});

t.test('reads and reaches what is in a shadow root', async (t) => {
  await browser.navigate(`${site.url}/shadow`);
  t.equal(await textOf(), `Outer\n\nBuild failed with ${PASSWORD}\nRetry`);
  const [selector] = (await browser.elements()).find(([, label]) => label === 'Retry');
  await (await browser.target(selector)).click();
  t.match(await textOf(), /Retried$/);
});

t.test('does not guess between the page and a frame', async (t) => {
  await browser.navigate(`${site.url}/twins`, 'button:has-text("Save")');
  t.match(await problemOf(() => browser.target('button')), '2 elements match');
  t.match((await browser.target('button:has-text("Save")')).control, { label: 'Save' });
});

t.test('loads a page anew though only its fragment differs', async (t) => {
  for (const fragment of ['#/a', '#/a', '#/b']) {
    version++;
    await browser.navigate(`${changing.url}/${fragment}`);
    t.equal(await textOf(), `Version ${version}`);
  }
});

t.test('waits for a new tab whose page is slow to come', async (t) => {
  await browser.navigate(`${site.url}/slow-tab`);
  await (await browser.target('a')).click();
  t.equal(await textOf(), 'At last');
});

t.test('a screenshot gives nothing of a secret away', async (t) => {
  const redactor = new Redactor({ ONE: PASSWORD, OTHER: 'tulip-harbour-1744' });
  const picture = async (path, using, value = undefined) => {
    await browser.navigate(site.url + path);
    if (value) await (await browser.target('#name')).fill(value);
    return (await browser.screenshot(undefined, using)).png;
  };
  t.notOk((await picture('/leak', new Redactor())).equals(await picture('/other-leak', new Redactor())));
  t.ok((await picture('/leak', redactor)).equals(await picture('/other-leak', redactor)));
  t.ok((await picture('/shadow', redactor)).equals(await picture('/other-shadow', redactor)));
  const filled = await picture('/checkout', redactor, PASSWORD);
  t.ok(filled.equals(await picture('/checkout', redactor, 'tulip-harbour-1744')));
});

t.test('says what to install where there is no Chromium', async (t) => {
  const sandbox = await openTrialSandbox({ labels: { role: 'browser' } });
  const bare = {
    ...sandbox,
    start: (script, options) => sandbox.start(script, { ...options, env: { PATH: '/none' } }),
  };
  await t.rejects(Browser.start(bare), /no Chromium on its PATH. Install it/);
  t.ok(sandbox.lost.aborted);
});
