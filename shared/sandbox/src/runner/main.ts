import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { FAREWELL, ROOT } from '../layout.ts';
import type { Input, Operation, Output, Request, Setup } from '../messages.ts';
import { Wire } from '../wire.ts';
import { ChangeTracker } from './changes.ts';
import { Commands } from './commands.ts';
import { readFile, realPath, writeFiles } from './files.ts';
import { closeInherited } from './inherited.ts';
import { dial, listenOn } from './ports.ts';
import { survey } from './survey.ts';

const ORPHAN_CHECK_MS = 250;

// Under its own name it survives the `pkill node` with which a model stops its server.
process.title = 'opav-runner';
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGUSR1']) process.on(signal, () => {});

// Only an error's message ever leaves the runner, and each empty pipe or missing file makes one.
Error.stackTraceLimit = 0;

closeInherited();

const changes = new ChangeTracker();
let commands: Commands;

async function setUp(setup: Setup): Promise<Output<'setup'>> {
  await listenOn(wire, setup.ports);
  if (setup.uid !== undefined) {
    process.setgroups?.([]);
    process.setgid?.(setup.uid);
    process.setuid?.(setup.uid);
  }
  process.umask(0o022);
  for (const { path, text } of setup.files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: 0o644 });
  }
  const PATH = [...setup.pathPrefix, process.env.PATH].join(':');
  const env = { ...(process.env as Record<string, string>), ...setup.env, PATH };
  commands = new Commands(wire, setup, env, changes);
  return { env };
}

const operations: { [Op in Operation]: (input: Input<Op>) => Output<Op> | Promise<Output<Op>> } = {
  setup: setUp,
  run: (run) => commands.run(run),
  processes: () => commands.list(),
  stop: async ({ id }) => ({ gone: await commands.stop(id) }),
  readFile: ({ path, maxBytes }) => readFile(path, maxBytes),
  writeFiles: async (files) => ({ refused: writeFiles(files), changes: await changes.take() }),
  realPaths: (paths) => paths.map((path) => realPath(path)),
  survey: (paths) => survey(ROOT, paths),
  trackChanges: (shallow) => changes.track(shallow),
  dial: ({ lane, port }) => dial(wire, lane, port),
  ping: () => {},
};

async function answer<Op extends Operation>({ request, op, input }: Request<Op>): Promise<void> {
  try {
    wire.send({ request, output: await operations[op](input) });
  } catch (error) {
    wire.send({ request, error: String(error) });
  }
}

/** With its owner dead, the sandbox lasts as long as its processes, which the watchdog holds to their limit. */
function leaveWhenIdle(): void {
  if (commands?.list().length) return void setTimeout(leaveWhenIdle, ORPHAN_CHECK_MS);
  const isInContainer = process.ppid === 0;
  if (isInContainer) process.kill(1, FAREWELL);
  process.exit(0);
}

const wire: Wire = new Wire(process.stdin, process.stdout, {
  onMessage: (message) => void answer(message as Request),
  onClose: leaveWhenIdle,
});
