import { OpavError, opavHome, readModelSettings, type Task } from '@opav/protocol';
import { interruption, type Session, withSession } from '../session.ts';
import type { Needs } from '../stack/attach.ts';
import { controlFolder } from '../stack/control.ts';
import { composeTask, type TaskOptions } from '../task/compose.ts';
import { prepareDemo } from '../task/demo.ts';
import { dim, note, type Output, print, printJson } from '../view/terminal.ts';
import { follow } from './follow.ts';

/** How long `submit` waits to hear whether a planner elsewhere takes the task in. */
const INTAKE_MS = 1000;

function needsOf(task: Task): Needs {
  return { startsWork: true, checkSettings: async () => task.steps ?? readModelSettings(process.env) };
}

async function submitOnce({ client }: Session, task: Task): Promise<string> {
  if (!task.id || (await client.bus.read(task.id)).events.length === 0) return client.submit(task);
  note(`Task ${task.id} exists already, and is not run again; give the task another id to start afresh`);
  return task.id;
}

function runTask(task: Task, { json }: Output): Promise<number> {
  const interrupted = interruption();
  return withSession(needsOf(task), async (session) =>
    follow(session, await submitOnce(session, task), { json, isOwner: true, interrupted }),
  );
}

export async function run(words: string[], options: TaskOptions & Output): Promise<number> {
  return runTask(await composeTask(words, options), options);
}

export async function demo(options: Output): Promise<number> {
  const home = opavHome(process.env);
  controlFolder(home);
  const notice = 'This demo uses supplied steps in place of a model. The sandbox, the rules and the checks are real.';
  if (options.json) note(notice);
  else print(dim(notice), '');
  return runTask(await prepareDemo(home), options);
}

export async function submit(words: string[], options: TaskOptions & Output): Promise<number> {
  const task = await composeTask(words, options);
  const needs = needsOf(task);
  // Nobody will be watching, so a sandbox that cannot start is found out now.
  const checkSettings = async () => {
    await needs.checkSettings?.();
    await (await import('@opav/sandbox')).checkSandbox(process.env);
  };
  return withSession({ ...needs, checkSettings }, async (session) => {
    const id = await submitOnce(session, task);
    using log = await session.client.watch(id);
    const patience = session.stack ? undefined : AbortSignal.timeout(INTAKE_MS);
    await log
      .until(() => log.events.length > 0, patience)
      .catch(() => note('The task is stored, and awaits a planner'));
    const { ended } = log.state;
    if (ended?.status === 'rejected') throw new OpavError(String(ended.reason));
    if (options.json) printJson(await session.client.status(id));
    else print(id);
    return 0;
  });
}

export function wait(id: string, { json }: Output): Promise<number> {
  const interrupted = interruption();
  return withSession({}, (session) =>
    follow(session, id, { json, isOwner: Boolean(session.stack?.isStarter), interrupted }),
  );
}
