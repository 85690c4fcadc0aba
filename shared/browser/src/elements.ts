import type { Control } from '@opav/rules';
import type { Frame, Locator, Page } from 'playwright';
import type { DomNode } from './dom.ts';
import { controlAt } from './page-scripts.ts';
import { BrowserProblem, NoMatch } from './problem.ts';
import { until } from './until.ts';

const APPEARS_WITHIN_MS = 10_000;

/** One element, held so that what was judged is what is acted on. */
export interface Target {
  control: Control;
  click(): Promise<void>;
  fill(value: string): Promise<void>;
}

/** A frame that loads lazily has no address until it is scrolled to, and a question to it would wait for ever. */
export const loadedFrames = (page: Page) => page.frames().filter((frame) => frame.url() !== '');

const matchesIn = (frame: Frame, selector: string, visible: boolean) =>
  frame.locator(`css=${selector}`).filter({ visible });

/** Waits until the selector matches in the page or one of its frames. What is shown wins over what is hidden. */
export async function locate(page: Page, selector: string): Promise<{ locator: Locator; count: number }> {
  async function firstOf(visible: boolean) {
    for (const frame of loadedFrames(page)) {
      const locator = matchesIn(frame, selector, visible);
      const count = await locator.count().catch(unlessMalformed);
      if (count > 0) return { locator, count };
    }
    return undefined;
  }
  const found = await until(() => firstOf(true), APPEARS_WITHIN_MS);
  if (found) return found;
  const what = (await firstOf(false)) ? 'Only hidden elements match' : 'Nothing matches';
  throw new NoMatch(`${what} ${selector} after ${APPEARS_WITHIN_MS / 1000} s. See the page with capture_text.`);
}

/** A frame that is being replaced has no matches yet. */
function unlessMalformed(error: Error): number {
  if (/selector|has been closed|crashed/i.test(error.message)) throw error;
  return 0;
}

export async function targetOf(page: Page, selector: string, afterClick: () => Promise<void>): Promise<Target> {
  const { locator, count: inFirst } = await locate(page, selector);
  const frames = loadedFrames(page);
  const countIn = (frame: Frame) => matchesIn(frame, selector, true).count().catch(unlessMalformed);
  const counts = frames.length > 1 ? await Promise.all(frames.map(countIn)) : [inFirst];
  const count = counts.reduce((sum, each) => sum + each);
  if (count > 1) {
    throw new BrowserProblem(
      `${count} elements match ${selector}. Narrow it, say with :has-text("…") or :nth-child().`,
    );
  }
  const element = await locator.elementHandle();
  await element.evaluate((node) => node.scrollIntoViewIfNeeded());
  const control = await element.evaluate<Control, DomNode>(controlAt);
  if (control.kind === 'frame') throw new BrowserProblem('That is a frame. Name the element within it.');
  return {
    control,
    click: () => element.click().then(afterClick),
    async fill(value) {
      if (await element.evaluate((node: DomNode) => node.matches('select'))) await element.selectOption(value);
      else await element.fill(value);
    },
  };
}
