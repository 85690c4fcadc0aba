import { once } from 'node:events';
import { OpavError, opavHome } from '@opav/protocol';
import { interruption, isRemote } from '../session.ts';
import { attach } from '../stack/attach.ts';
import { logFile } from '../stack/journal.ts';
import { dim, note, type Output, paint, print, printJson } from '../view/terminal.ts';

export async function up({ json }: Output): Promise<void> {
  if (isRemote) {
    throw new OpavError('"opav up" runs a NATS of its own; unset OPAV_NATS_URL, or use "opav service NAME" with it');
  }
  const interrupted = once(interruption(), 'abort');
  const checkSettings = async () => (await import('@opav/sandbox')).checkSandbox(process.env);
  const { stack, hello } = await attach(process.env, { startsWork: true, checkSettings });
  const { consoleUrl } = await stack.ready();
  const log = logFile(opavHome(process.env));
  if (json) printJson({ natsUrl: hello.natsUrl, consoleUrl, log, pid: hello.pid });
  else {
    print(
      `${paint('bold', 'The local stack is ready.')} Other opav commands find it by themselves. Ctrl-C stops it.`,
      `  ${dim('NATS   ')} OPAV_NATS_URL=${hello.natsUrl}`,
      ...(consoleUrl ? [`  ${dim('Console')} ${consoleUrl}`] : []),
      `  ${dim('Log    ')} ${log}`,
    );
  }
  await Promise.race([interrupted, stack.lost]);
  if (await stack.stop('all')) note('Stopped. Unfinished tasks go on at the next start');
  else note('Another command is using the stack, which stops by itself once it is idle');
}
