import type { Redactor, SignInSigns } from '@opav/rules';
import type { BlockedHost, Sandbox } from '@opav/sandbox';
import type { BrowserContext, CDPSession, Page } from 'playwright';
import { startChromium } from './chromium.ts';
import { loadedFrames, locate, type Target, targetOf } from './elements.ts';
import { hasScripts, listElements, nextTask, signInSigns, tagsOf, textIn } from './page-scripts.ts';
import { asProblem, BrowserProblem } from './problem.ts';
import { screenshot } from './screenshot.ts';
import { Traffic } from './traffic.ts';
import { until } from './until.ts';

const LOAD_MS = 30_000;
const ACT_MS = 10_000;
/** Above the sum of an operation's own bounds, so only a page that has hung meets it. */
const HUNG_MS = 75_000;
/** The usual meaning of "network idle". */
const QUIET_AFTER_LOAD_MS = 500;
const QUIET_AFTER_CLICK_MS = 150;
const MOST_FRAMES = 10;

/** A page that the gate kept the browser from. */
export interface Detour extends BlockedHost {
  url: string;
}

export interface View {
  url: string;
  title: string;
  status: number | undefined;
  signs: SignInSigns;
}

/** Chromium in a sandbox of its own, with one tab in front. Call its operations within `attempt`. */
export class Browser {
  readonly sandbox: Sandbox;
  readonly #context: BrowserContext;
  readonly #traffic: Traffic;
  readonly #blocked = new Map<string, BlockedHost>();
  #devTools: CDPSession | undefined;

  private constructor(sandbox: Sandbox, context: BrowserContext) {
    this.sandbox = sandbox;
    this.#context = context;
    this.#traffic = new Traffic(context);
    sandbox.recordBlocked(this.#blocked);
    context.setDefaultTimeout(ACT_MS);
    context.on('close', () => void this.close());
    context.on('dialog', (dialog) => {
      this.#traffic.remark(`A dialog was accepted: ${dialog.message()}`);
      dialog.accept().catch(() => {});
    });
  }

  /** Takes over an empty sandbox, and destroys it if Chromium does not start. */
  static async start(sandbox: Sandbox): Promise<Browser> {
    try {
      const context = await startChromium(sandbox);
      await context.newPage();
      return new Browser(sandbox, context);
    } catch (error) {
      await sandbox.destroy();
      throw asProblem(error);
    }
  }

  get #page(): Page {
    const page = this.#context.pages().at(-1);
    if (!page) throw new BrowserProblem('The page has closed itself. Navigate again.');
    return page;
  }

  get hasNavigated(): boolean {
    return this.#traffic.load !== undefined;
  }

  /** The page in front, unless none has loaded. */
  get url(): string | undefined {
    const url = this.#context.pages().at(-1)?.url();
    return url?.startsWith('http') && !this.#hasFailed ? url : undefined;
  }

  /** Present if the latest page was refused by the gate. */
  get detour(): Detour | undefined {
    const { request, status, failure } = this.#traffic.load ?? {};
    if (!request || !(failure || status === 403)) return undefined;
    const blocked = this.#blockedAs(new URL(request.url()).hostname);
    return blocked && { ...blocked, url: request.url() };
  }

  /** Runs operations within a bound. Whatever goes wrong is thrown as a `BrowserProblem`. */
  async attempt<T>(operations: () => Promise<T>): Promise<T> {
    const { promise: hung, reject } = Promise.withResolvers<never>();
    using _timer = setTimeout(() => {
      reject(new BrowserProblem('The page has stopped answering, so the browser was closed.'));
      void this.close();
    }, HUNG_MS);
    try {
      return await Promise.race([hung, operations()]);
    } catch (error) {
      if (/crashed/.test(`${error}`)) await this.close();
      throw asProblem(error);
    }
  }

  /** Loads a page, and waits for `selector` if one is given, or else for the network to fall idle. */
  async navigate(url: string, selector?: string, login?: { username: string; password: string }): Promise<void> {
    const [page = await this.#context.newPage(), ...others] = this.#context.pages();
    await Promise.all(others.map((other) => other.close()));
    if (login) await this.#context.setHTTPCredentials({ ...login, origin: new URL(url).origin });
    await this.#traffic.failureShown();
    this.#blocked.clear();
    // Otherwise the tab would only scroll to the fragment, and keep what it loaded before.
    if (url.includes('#')) await page.goto('about:blank', { timeout: LOAD_MS });
    await page.goto(url, { waitUntil: 'domcontentloaded', timeout: LOAD_MS }).catch((error) => {
      if (!this.#traffic.load?.failure || /Download is starting/.test(error.message)) throw error;
    });
    if (this.#hasFailed) return this.#explainFailure();
    if (selector) return void (await locate(page, selector));
    // Without scripts nothing can come later than what is being loaded now.
    await this.#settle((await page.evaluate(hasScripts).catch(() => true)) ? QUIET_AFTER_LOAD_MS : 0);
  }

  async view(): Promise<View> {
    const { request, status } = this.#traffic.load ?? {};
    const page = this.#page;
    if (this.#hasFailed) return { url: request?.url() ?? '', title: '', status, signs: { heading: '', otherText: 0 } };
    const [title, signs] = await Promise.all([page.title(), page.evaluate(signInSigns)]);
    return { url: page.url(), title, status, signs };
  }

  /** The text of what matches, once something does; or else that of the page with its frames. */
  async text(selector?: string): Promise<{ text: string; count: number }> {
    if (selector) {
      const { locator, count } = await locate(this.#page, selector);
      return { text: await locator.evaluateAll(textIn), count };
    }
    const texts = await Promise.all(this.#frames.map((frame) => frame.evaluate(textIn, undefined).catch(() => '')));
    return { text: texts.filter(Boolean).join('\n\n'), count: 1 };
  }

  async tags(selector: string): Promise<string[]> {
    return (await locate(this.#page, selector)).locator.evaluateAll(tagsOf);
  }

  async elements(): Promise<[selector: string, label: string][]> {
    return (await Promise.all(this.#frames.map((frame) => frame.evaluate(listElements).catch(() => [])))).flat();
  }

  target(selector: string): Promise<Target> {
    const before = this.#traffic.load;
    return targetOf(this.#page, selector, async () => {
      await this.#idle(QUIET_AFTER_CLICK_MS);
      await until(() => this.#knowsEveryTab(), ACT_MS);
      if (this.#traffic.load !== before) await this.#settle(QUIET_AFTER_LOAD_MS - QUIET_AFTER_CLICK_MS);
    });
  }

  async screenshot(selector: string | undefined, redactor: Redactor) {
    const element = selector ? (await locate(this.#page, selector)).locator.first() : undefined;
    return screenshot(this.#page, element, redactor);
  }

  /** What has gone wrong in the pages since the last call. Chromium's own calls home are left out. */
  takeTrouble(): { remarks: string[]; blockedHosts: BlockedHost[] } {
    const { remarks, failedHosts } = this.#traffic.take();
    const blocked = [...failedHosts].flatMap((name) => this.#blockedAs(name) ?? []);
    return { remarks, blockedHosts: blocked.filter(({ reason }) => reason === 'not_listed') };
  }

  /** Stops every process where it stands, or lets all go on, so that a page outlasts a pause and runs nothing in it. */
  async setFrozen(frozen: boolean): Promise<void> {
    const pids = (await this.sandbox.processes()).map(({ pid }) => pid);
    await this.sandbox.run(`kill -${frozen ? 'STOP' : 'CONT'} ${pids.join(' ')}`);
  }

  /** What cannot be removed now is the watchdog's to remove. */
  close(): Promise<void> {
    return this.sandbox.destroy().catch(() => {});
  }

  get #frames() {
    return loadedFrames(this.#page).slice(0, MOST_FRAMES);
  }

  /** The gate answers with a status from 590 up for a server that it cannot reach. */
  get #hasFailed(): boolean {
    return this.#traffic.isBroken || (this.#traffic.load?.status ?? 0) >= 590 || this.detour !== undefined;
  }

  #blockedAs(hostname: string): BlockedHost | undefined {
    return this.#blocked.values().find(({ host }) => host === hostname.replace(/^\[|\]$|\.$/g, ''));
  }

  #idle(quietMs: number): Promise<boolean> {
    return this.#traffic.idle(quietMs, async () => this.#context.pages().at(-1)?.evaluate(nextTask));
  }

  /** Chromium has a new tab as soon as the click is over. Playwright shows it only once its page has come. */
  async #knowsEveryTab(): Promise<boolean> {
    this.#devTools ??= await this.#context.browser()?.newBrowserCDPSession();
    const { targetInfos = [] } = (await this.#devTools?.send('Target.getTargets')) ?? {};
    return targetInfos.filter(({ type }) => type === 'page').length <= this.#context.pages().length;
  }

  async #settle(quietMs: number): Promise<void> {
    if (!(await this.#idle(quietMs))) this.#traffic.remark('The page is still loading things.');
    if (this.#hasFailed) this.#explainFailure();
  }

  /** A detour and a demand for a login are for the rules to judge. */
  #explainFailure(): void {
    const { request, status = 0, failure } = this.#traffic.load ?? {};
    if (this.detour || status === 401) return;
    const why = failure ?? 'no server answers there';
    throw new BrowserProblem(
      `${request?.url()} did not load: ${status >= 400 && status < 590 ? `status ${status}` : why}.`,
    );
  }
}
