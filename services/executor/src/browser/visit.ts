import { BrowserProblem, NoMatch, type Target } from '@opav/browser';
import type { ActionOf } from '@opav/protocol';
import { type Judgement, judgeDetour, judgeLanding, judgeTouch, OutputCapture } from '@opav/rules';
import { isLoopback, operatorDomains, taskSecrets } from '@opav/sandbox';
import type { Stint } from '../stint.ts';
import { type Done, refusedBy } from '../tools/tool.ts';
import type { Session } from './session.ts';
import { CAPTURE_LENGTH, excerpt, head, PREVIEW_LENGTH, showPage } from './show.ts';
import { trailOf } from './trail.ts';

type Action = ActionOf<'browser'>;

const REMARK_LENGTH = 300;
const NO_PAGE = 'No page is open. Navigate to one first.';
const UNCHANGED = "Clicked. The start of the page's text and its elements are as they were.";
const REOPENED =
  'The browser was started anew, on the page where it was and with its fields filled in again. Its cookies are gone.';

/** One action in the task's browser, judged before it touches a page and after it has come to one. */
export class Visit {
  readonly #stint: Stint;
  readonly #session: Session;
  readonly #action: Action;
  readonly #call: string;
  readonly #notes: string[] = [];

  constructor(stint: Stint, session: Session, action: Action, call: string) {
    this.#stint = stint;
    this.#session = session;
    this.#action = action;
    this.#call = call;
  }

  async run(): Promise<Done> {
    const { browser } = this.#session;
    const done = await browser.attempt(() => this.#perform()).catch((error) => this.#told('failed', error.message));
    this.#stint.signal.throwIfAborted();
    return { ...done, page: browser.url, notes: this.#notes };
  }

  async #perform(): Promise<Done> {
    const { browser } = this.#session;
    const { op, selector } = this.#action;
    if (op === 'navigate') return this.#navigate();
    if (!browser.hasNavigated) await this.#reopen();
    // A script may have led elsewhere since the last action.
    const stopped = this.#stoppedBy(await this.#judgePlace(), true);
    if (stopped) return stopped;
    if (!browser.url) throw new BrowserProblem(NO_PAGE);
    if (op === 'click' || op === 'fill') return this.#touch(await browser.target(selector ?? ''));
    return op === 'screenshot' ? this.#picture() : this.#read();
  }

  async #navigate(): Promise<Done> {
    const { url = '', selector, value = '', secret } = this.#action;
    const login = secret ? { username: value, password: this.#value() } : undefined;
    this.#session.selected = undefined;
    try {
      await this.#session.browser.navigate(url, selector, login);
    } catch (error) {
      if (!(error instanceof NoMatch)) throw error;
      // A login wall or a host off the list may be why the element never came.
      const judgement = await this.#judgePlace();
      this.#notes.push(...judgement.notes);
      return this.#stoppedBy(judgement, true) ?? this.#told('failed', error.message);
    }
    return this.#arrive(true);
  }

  async #read(): Promise<Done> {
    const { op, selector = this.#session.selected, query } = this.#action;
    const { text, count } = await this.#session.browser.text(selector);
    const shown = excerpt(text, op === 'select' ? PREVIEW_LENGTH : CAPTURE_LENGTH, this.#stint.redactor, query);
    if (op !== 'select') return this.#told('ok', shown);
    this.#session.selected = selector;
    const tags = await this.#session.browser.tags(selector ?? '');
    const markup = tags.map((tag) => head(tag, REMARK_LENGTH, this.#stint.redactor));
    return this.#told('ok', [`Selected ${count} element${count === 1 ? '' : 's'}:`, ...markup, shown].join('\n'));
  }

  async #picture(): Promise<Done> {
    const { executor, log, redactor } = this.#stint;
    const { browser } = this.#session;
    const { png, secrets } = await browser.screenshot(this.#action.selector, redactor);
    const done = this.#told('ok', `A screenshot of ${browser.url}`);
    done.output.secrets.push(...secrets);
    return { ...done, image: await executor.bus.blobs.put(log.id, png) };
  }

  async #touch(target: Target): Promise<Done> {
    const { browser } = this.#session;
    const { op, selector } = this.#action;
    const [url = '', value] = [browser.url, op === 'fill' ? this.#value() : undefined];
    const facts = { ...this.#facts, url, isOwn: this.#isOwn(url), control: target.control, value };
    const stopped = this.#stoppedBy(await judgeTouch(facts), true);
    if (stopped) return stopped;
    if (value !== undefined) {
      await target.fill(value);
      return this.#told('ok', `Filled ${selector}.`);
    }
    // Of all operations, only a click may do what must not be done twice.
    await this.#stint.log.append({ type: 'action.started', call: this.#call });
    this.#session.selected = undefined;
    await target.click();
    return this.#arrive(false);
  }

  async #arrive(canRepeat: boolean): Promise<Done> {
    const { browser } = this.#session;
    const judgement = await this.#judgePlace();
    const stopped = this.#stoppedBy(judgement, canRepeat);
    if (stopped) return stopped;
    this.#notes.push(...judgement.notes);
    const [before, shown] = [this.#session.shown, await showPage(browser, await browser.view(), this.#stint.redactor)];
    this.#session.shown = shown;
    return this.#told('ok', !canRepeat && shown === before ? UNCHANGED : shown);
  }

  async #judgePlace(): Promise<Judgement> {
    const { browser } = this.#session;
    const { detour } = browser;
    if (detour) {
      const judgement = await judgeDetour({
        ...this.#facts,
        ...detour,
        isPrivate: detour.reason === 'private_address',
      });
      if (judgement.decision !== 'allow') return judgement;
      // A human has allowed the host since a click led there.
      await browser.navigate(detour.url);
      if (browser.detour?.host === detour.host && browser.detour.reason === detour.reason) return judgement;
      return this.#judgePlace();
    }
    const view = await browser.view();
    return judgeLanding({ ...this.#facts, ...view, isOwn: this.#isOwn(view.url) });
  }

  #stoppedBy(judgement: Judgement, canRepeat: boolean): Done | undefined {
    if (judgement.decision === 'allow') return undefined;
    if (judgement.decision === 'refuse') return refusedBy(judgement);
    const done = this.#told('ok', canRepeat ? '' : 'Clicked. To see the page that it led to, use capture_text.');
    return { ...done, blockedHosts: [], concerns: judgement.concerns, again: canRepeat };
  }

  async #reopen(): Promise<void> {
    const { browser } = this.#session;
    const trail = trailOf(this.#stint.log.events);
    if (!trail) throw new BrowserProblem(NO_PAGE);
    this.#notes.push(REOPENED);
    await browser.navigate(trail.page);
    for (const step of browser.url === trail.page ? trail.steps : []) {
      if (step.op === 'select') this.#session.selected = step.selector;
      else await (await browser.target(step.selector ?? '')).fill(this.#value(step));
    }
  }

  #value({ secret, value = '' } = this.#action): string {
    if (!secret) return value;
    const secrets = new Map(Object.entries(taskSecrets(this.#stint.log.state, this.#stint.executor.env)));
    const known = secrets.get(secret);
    if (known !== undefined) return known;
    throw new BrowserProblem(`The task has no secret ${secret}. It has: ${[...secrets.keys()].join(', ') || 'none'}.`);
  }

  get #facts() {
    return { state: this.#stint.log.state, action: this.#action };
  }

  /** A loopback port is the sandbox's own, unless the operator has named it. */
  #isOwn(url: string): boolean {
    const { hostname = '', port } = URL.parse(url) ?? {};
    const { executor, log } = this.#stint;
    const named = operatorDomains(log.state, executor.env);
    return isLoopback(hostname) && !named.some((entry) => entry.endsWith(`:${port}`));
  }

  #told(outcome: Done['outcome'], text: string): Done {
    const { redactor } = this.#stint;
    const { remarks, blockedHosts } = this.#session.browser.takeTrouble();
    const capture = new OutputCapture(redactor);
    capture.write([text, ...remarks.map((remark) => head(remark, REMARK_LENGTH, redactor))].join('\n'));
    // A page that speaks of errors or deprecations has neither.
    return { outcome, output: { ...capture.end(), errors: [], warnings: [] }, blockedHosts };
  }
}
