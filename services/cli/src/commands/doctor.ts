import { accessSync, constants } from 'node:fs';
import { connectClient } from '@opav/bus';
import { messageOf, opavHome, readModelSettings, safeLine } from '@opav/protocol';
import { checkSandbox } from '@opav/sandbox';
import { EXIT } from '../failure.ts';
import { isRemote } from '../session.ts';
import { controlFolder } from '../stack/control.ts';
import { findNatsServer } from '../stack/nats.ts';
import { FIRST_DURABLE_NATS, isAtLeast } from '../stack/nats-versions.ts';
import { git } from '../task/git.ts';
import { mark, type Output, paint, print, printJson } from '../view/terminal.ts';

interface Finding {
  detail: string;
  /** Works, but not for everything. */
  warning?: boolean;
}

const { env } = process;

function judgeNats(version: string, where: string): Finding {
  if (isAtLeast(version, FIRST_DURABLE_NATS)) return { detail: `${version}, ${where}` };
  const risk = `a power cut can lose its latest writes, so prefer ${FIRST_DURABLE_NATS} or later`;
  return { detail: `${version}, ${where}; ${risk}`, warning: true };
}

/** Each throws its remedy. */
const CHECKS: Record<string, () => Promise<Finding>> = {
  node: async () => ({ detail: process.version }),
  git: async () => ({ detail: await git('/', ['--version']) }),
  async state() {
    accessSync(controlFolder(opavHome(env)), constants.W_OK);
    return { detail: opavHome(env) };
  },
  async nats() {
    if (!isRemote) return judgeNats(findNatsServer(env).version, 'started when needed');
    await using client = await connectClient(env);
    return judgeNats(client.bus.nats.info?.version ?? '', `at ${client.bus.nats.getServer()}`);
  },
  async sandbox() {
    await checkSandbox(env);
    return { detail: 'a trial command ran in one' };
  },
  async model() {
    try {
      return { detail: `${(await readModelSettings(env)).name}; the settings are complete, and no request was sent` };
    } catch (error) {
      if (env.OPAV_MODEL) throw error;
      return { detail: `${messageOf(error)} (the demo and tasks with supplied steps need none)`, warning: true };
    }
  },
};

export async function doctor({ json }: Output): Promise<number> {
  const results = await Promise.all(
    Object.entries(CHECKS).map(([check, examine]) =>
      examine().then(
        (finding) => ({ check, ok: true, ...finding }),
        (error) => ({ check, ok: false, detail: messageOf(error), warning: undefined }),
      ),
    ),
  );
  for (const result of results) {
    const { check, ok, warning, detail } = result;
    if (json) printJson(result);
    else print(`${warning ? paint('yellow', '!') : mark(ok)} ${check.padEnd(8)} ${safeLine(detail)}`);
  }
  return results.every(({ ok }) => ok) ? EXIT.succeeded : EXIT.badInput;
}
