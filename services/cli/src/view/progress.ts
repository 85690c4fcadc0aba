import { stripVTControlCharacters } from 'node:util';
import {
  checkOutcome,
  dollars,
  duration,
  type EventOf,
  inert,
  initialState,
  safeLine,
  step,
  type TaskEvent,
  type TaskState,
  targetOf,
  troubleOf,
} from '@opav/protocol';
import { escalationLines } from './escalation.ts';
import { columns, dim, mark, paint } from './terminal.ts';

const FAILURE_LINES = 6;

function planLines(steps: { action: string; purpose?: string | undefined }[]): string[] {
  const line = ({ action, purpose }: (typeof steps)[number], index: number) =>
    `  ${dim(`${index + 1}.`)} ${safeLine(purpose ?? action, columns() - 8)}`;
  return [paint('bold', 'Plan'), ...steps.map(line), ''];
}

function checkLines(run: EventOf<'check.finished'>): string[] {
  const { check, side, passed } = run;
  const [command, outcome] = [safeLine(run.command, columns() - 14), checkOutcome(run)];
  // A failure on the base is evidence, not a fault.
  const head = `  ${side === 'base' || run.findings ? dim('·') : mark(passed)} ${paint('magenta', check.padEnd(7))} ${command}`;
  const fits = 13 + command.length + outcome.length <= columns();
  return fits ? [`${head} ${dim(outcome)}`] : [head, `${' '.repeat(12)}${dim(outcome)}`];
}

/** A reply that gives the executor nothing to do leads to no step, and so needs a line of its own. */
function idleLine({ content, rejected }: EventOf<'model.replied'>): string {
  const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join(' ');
  const [what, said] = rejected[0] ? ['made no usable call', rejected[0].observation] : ['called no tool', text.trim()];
  return paint('yellow', `  ! ${safeLine(`The model ${what}${said && `: ${said}`}`, 300)}`);
}

/** Turns a task's events, taken in order, into lines for a person. */
export class Progress {
  #state: TaskState;
  #costShown = 0;
  readonly #withOutput: boolean;

  /** `withOutput` shows all that each step printed, and not just the end of a failure's. */
  constructor(id: string, withOutput = false) {
    this.#state = initialState(id);
    this.#withOutput = withOutput;
  }

  linesFor(event: TaskEvent): string[] {
    const lines = this.#describe(event);
    this.#state = step(this.#state, event);
    return lines;
  }

  #describe(event: TaskEvent): string[] {
    switch (event.type) {
      case 'task.submitted': {
        const { task, steps } = event.task;
        const title = `${paint('bold', safeLine(task, columns() - 16))} ${dim(`(${this.#state.id})`)}`;
        return [title, '', ...(steps?.length ? planLines(steps) : [])];
      }
      case 'action.finished':
        return this.#stepLines(event);
      case 'model.replied':
        return event.calls.length > 0 ? [] : [idleLine(event)];
      case 'model.failed': {
        const retry = event.retryInSeconds === undefined ? '' : `; trying again in ${duration(event.retryInSeconds)}`;
        return [paint('yellow', `  ! ${safeLine(event.reason, 300)}${retry}`)];
      }
      case 'check.finished':
        return event.partial && !this.#withOutput ? [] : checkLines(event);
      case 'process.killed':
        return [paint('yellow', `  ! A process was killed at the limit of ${duration(event.limitSeconds)}`)];
      case 'task.delayed':
        return [paint('yellow', `  ! ${safeLine(event.reason, 300)}`)];
      case 'task.told':
        return [`  ${paint('cyan', '»')} ${safeLine(event.text)}`];
      case 'escalation.raised':
        return ['', ...escalationLines(event.escalation), ''];
      case 'escalation.decided': {
        const { decision, by, message } = event;
        const verdict = `${decision === 'approve' ? 'Approved' : 'Denied'}${by ? ` by ${by}` : ''}`;
        return [`  ${mark(decision === 'approve')} ${safeLine(message ? `${verdict}: ${message}` : verdict)}`];
      }
      default:
        return [];
    }
  }

  #stepLines(result: EventOf<'action.finished'>): string[] {
    const { call, outcome, observation, exitCode } = result;
    const { pending, modelUsd } = this.#state;
    const action = pending.find(({ id }) => id === call)?.action;
    if (!action) return [];
    const isOk = outcome === 'ok';
    if (action.action === 'plan' && isOk) return planLines(action.steps);

    const remarks = [!isOk && troubleOf(result), modelUsd > this.#costShown && dollars(modelUsd)]
      .filter(Boolean)
      .join(' · ');
    this.#costShown = modelUsd;
    const target = safeLine(targetOf(action), this.#withOutput ? undefined : columns() - 14 - remarks.length);
    const head = `  ${mark(isOk)} ${paint('cyan', action.action.padEnd(7))} ${target} ${dim(remarks)}`.trimEnd();
    if (isOk && !this.#withOutput) return [head];

    const output = inert(stripVTControlCharacters(observation).trimEnd()).split('\n');
    // A command fails at its end, and opav's own refusals begin with their reason.
    const part = exitCode ? output.slice(-FAILURE_LINES) : output.slice(0, FAILURE_LINES);
    const shown = this.#withOutput ? output : part.map((line) => safeLine(line, columns() - 8));
    return [head, ...shown.map((line) => dim(`    │ ${line}`))];
  }
}
