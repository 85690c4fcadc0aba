import { activityOf, dollars, duration, runningSeconds, safeLine, spentUsd, type TaskState } from '@opav/protocol';
import { columns, dim, paint } from './terminal.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

/** On a terminal, a last line that says what the task is doing now. Clear it before printing. */
export function showActivity(current: () => TaskState): Disposable & { clear(): void } {
  const { stdout } = process;
  if (!stdout.isTTY) return { clear() {}, [Symbol.dispose]() {} };
  let frame = 0;
  let isShown = false;
  const clear = () => {
    if (isShown) stdout.write('\r\x1b[K');
    isShown = false;
  };
  const timer = setInterval(() => {
    const [state, now] = [current(), Date.now()];
    if (state.open || state.ended) return;
    const figures = `${duration(runningSeconds(state, now))} · ${dollars(spentUsd(state, now))}`;
    const activity = safeLine(activityOf(state), columns() - 8 - figures.length);
    const line = `  ${paint('cyan', FRAMES[frame++ % FRAMES.length] as string)} ${activity} ${dim(figures)}`;
    // Wrapping is off meanwhile, so that wide characters cannot spill onto a line that is never cleared.
    stdout.write(`\r\x1b[?7l${line}\x1b[K\x1b[?7h`);
    isShown = true;
  }, FRAME_MS);
  return {
    clear,
    [Symbol.dispose]() {
      clearInterval(timer);
      clear();
    },
  };
}
