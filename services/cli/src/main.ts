import { OpavError, SERVICES } from '@opav/protocol';
import { Command, CommanderError } from 'commander';
import { diff, escalations, exportRecord, list, logs, status } from './commands/inspect.ts';
import { demo, run, submit, wait } from './commands/run.ts';
import { cancel, decide, tell } from './commands/steer.ts';
import { up } from './commands/up.ts';
import { EXIT, exit, exitUnprinted, reportFailure } from './failure.ts';
import { note, print } from './view/terminal.ts';

declare const OPAV_VERSION: string;

const program = new Command('opav')
  .description('A task in, a verified branch out.')
  .version(OPAV_VERSION)
  .option('--json', 'print JSON only, one object a line')
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text) => note(`${text.replace(/^error: /, '').trim()}; see "opav --help"`) })
  .exitOverride();

let exitStatus = 0;

/** The action gets the command's arguments and then its options, and may return the exit status. */
function define(usage: string, description: string, action: (...args: never[]) => Promise<unknown>): Command {
  const command = program.command(usage).description(description);
  return command.action(async () => {
    const args = [...command.processedArgs, command.optsWithGlobals()];
    exitStatus = Number((await action(...(args as never[]))) ?? 0);
  });
}

function takesTask(command: Command): void {
  command
    .option('--repo <path|url>', 'the repository (default: the current one)')
    .option('--file <task>', 'a task in JSON or YAML; - reads standard input')
    .option('--base <ref>', 'the branch, tag or commit to start from')
    .option('--branch <name>', 'go on from a branch that opav delivered')
    .option('--id <id>', "the task's id; the same id twice is one task")
    .option('--kind <kind>', 'fix, feat, refactor, test, docs or chore')
    .option('--grant <grant>', 'consent in advance; may be repeated', (one, all: string[] = []) => [...all, one])
    .option('--pr', 'deliver a pull request, and consent to it')
    .option('--include-dirty', 'start from the work tree, not the last commit');
}

takesTask(define('run [text...]', 'run a task to its end, with live progress', run));
define('demo', 'run a bundled task on a sample repository; needs no model', demo);
takesTask(define('submit [text...]', 'start a task in the background, and print its id', submit));
define('list', 'list the tasks, the newest first', list);
define('status <id>', 'show where a task stands', status);
define('logs <id>', "show a task's steps and their output", logs).option('-f, --follow', 'go on until the task ends');
define('diff <id>', "show a task's work so far", diff);
define('export <id>', "print a task's whole record as JSON", exportRecord);
define('wait <id>', 'follow a task to its end', wait);
define('cancel <id>', 'end a task', cancel);
define('tell <id> <text...>', 'steer a running task', tell);
define('escalations', 'show the open questions', escalations).option('-f, --follow', 'go on with new ones');
for (const decision of ['approve', 'deny'] as const) {
  const command = define(`${decision} <escalation>`, `${decision} an escalation`, (id, options) =>
    decide(decision, id, options),
  );
  command.option('-m, --message <text>', 'a message for the model and the record');
}
define('up', 'keep the local stack running, and print how to reach it', up);
// The program's entry starts a service without loading any of this, so only a wrong use arrives here.
define('service <name>', `run one service on OPAV_NATS_URL: ${SERVICES.join(', ')}`, async () => {
  throw new OpavError(`"opav service" takes one name and no options; the names are ${SERVICES.join(', ')}`);
});
define('schema <name>', 'print the JSON Schema of task, checks, decision, status, escalation or event', async (name) =>
  print(JSON.stringify((await import('./schemas.ts')).jsonSchema(name), null, 2)),
);
define('doctor', 'check the tools, the sandbox, NATS and the model settings', async (options) =>
  (await import('./commands/doctor.ts')).doctor(options),
);

// A reader such as `head` may have seen enough, but 0 from these commands would say that their task has succeeded.
const tellsOutcome = () => ['run', 'demo', 'wait'].includes(program.args[0] ?? '');
process.stdout.on('error', (error) => exitUnprinted(error, tellsOutcome() ? EXIT.unread : 0));

function statusAfter(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.badInput;
  return reportFailure(error);
}

void program
  .parseAsync()
  .then(() => exitStatus, statusAfter)
  .then(exit);
