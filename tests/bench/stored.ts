import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { fold } from '@opav/protocol';
import { openChromium } from '../support/chromium.ts';
import { localOpav, taskFile } from '../support/local.ts';
import { eventually } from '../support/wait.ts';
import { mending } from './agents.ts';
import { figure, median, timed } from './figures.ts';
import { benchStack, inTurn, times } from './on-stack.ts';

const TASKS = 5000;
const STEPS = 2000;
const WRITERS = 50;
const ROUNDS = 3;

/** Copies of a real task's first and last events, so that each Status is of a real size. */
async function storeCopies({ client: { bus } }, events) {
  const kept = events.filter(({ type }) => /^task\.(submitted|ended)$|^verification\.finished$/.test(type));
  async function store(id) {
    let seq = 0;
    for (const [count, event] of kept.entries()) seq = await bus.logs.append(id, event, { seq, count });
    await bus.index.put({ state: fold(id, kept), seq });
  }
  await Promise.all(times(WRITERS, (writer) => inTurn(TASKS / WRITERS, (turn) => store(`copy-${writer}-${turn}`))));
  const outbox = () => bus.manager.consumers.info('OPAV_LOG', 'outbox');
  await eventually(
    'the outbox to empty',
    () => outbox().then((info) => info.num_pending + info.num_ack_pending === 0),
    600_000,
  );
}

async function timeCommands(stack, long, short) {
  async function opav(...args) {
    const { status, stdout, stderr } = await stack.opav(args);
    if (status !== 0) throw new Error(`opav ${args[0]} exited with ${status}: ${stderr}`);
    return stdout.trim();
  }
  const time = async (name, ...args) =>
    figure(`opav ${name}`, median(await inTurn(ROUNDS, () => timed(() => opav(...args)))), 'ms');
  for (const command of ['--version', 'list', 'escalations', 'doctor']) await time(command, command);
  await time('schema', 'schema', 'task');
  await time('status, a short task', 'status', short);
  for (const command of ['status', 'logs', 'wait', 'diff', 'export'])
    await time(`${command}, the long task`, command, long);

  const steps = [1, 2].map((number) => ({ action: 'ask', question: `Question ${number}?` }));
  const file = taskFile({ id: 'asking', repo: stack.sample, task: 'Ask twice', steps });
  figure('opav submit', await timed(() => opav('submit', '--file', file)), 'ms');
  const { escalation } = await stack.settled('asking');
  figure('opav approve', await timed(() => opav('approve', escalation.id)), 'ms');
  figure('opav cancel', await timed(() => opav('cancel', 'asking')), 'ms');

  const denied = await stack.run({ repo: stack.sample, task: 'Ask', steps });
  figure('opav deny', await timed(() => opav('deny', denied.escalation.id)), 'ms');
  const tell = async () => {
    figure('opav tell', await timed(() => opav('tell', 'told', 'Be brief')), 'ms');
    return 'true';
  };
  await stack.play([tell, 'true'], { id: 'told', kind: 'chore' });
  await time('run, one step', 'run', '--file', oneStep(stack));
}

const oneStep = ({ sample }) =>
  taskFile({ repo: sample, task: 'Look', kind: 'chore', steps: [{ action: 'shell', command: 'true' }] });

/** Each command starts the local stack: on an empty home, and on one that holds all that `stack` has stored. */
async function timeColdStarts(t, stack) {
  await Promise.all(stack.processes.map((service) => service.stop()));
  await stack.nats.kill();
  const [empty, full] = [localOpav(t), localOpav(t)];
  cpSync(join(stack.nats.dir, 'jetstream'), join(full.home, 'nats/jetstream'), { recursive: true });
  async function cold(local, args) {
    const startedAt = performance.now();
    const child = local.start(args);
    await (args[0] === 'up' ? child.printed(/is ready/) : child.exited);
    const ms = performance.now() - startedAt;
    if (args[0] === 'up') child.kill('SIGINT');
    else if ((await child.exited) !== 0) throw new Error(`opav ${args[0]} failed: ${child.stderr}`);
    await local.stopped();
    return ms;
  }
  if ((await full.json(['list'])).lines.length < TASKS) throw new Error('The local stack lacks the stored tasks');
  await full.stopped();
  for (const args of [['up'], ['list'], ['run', '--file', oneStep(stack)], ['demo']]) {
    for (const [name, local] of Object.entries({ empty, full })) {
      figure(`opav ${args[0]}, cold, ${name} home`, median(await inTurn(ROUNDS, () => cold(local, args))), 'ms');
    }
  }
}

async function timeConsole(t, stack, long) {
  const page = await (await openChromium(t)).newPage();
  page.setDefaultTimeout(120_000);
  const time = async (name, act, shown) =>
    figure(`console: ${name}`, await timed(() => act().then(() => shown.waitFor())), 'ms');
  const go = (route) => () => page.evaluate((hash) => location.assign(hash), route);
  const heading = (name) => page.getByRole('heading', { name, exact: true });
  await time('the first page after a start', () => page.goto(stack.consoleLink()), heading('Nothing needs you'));
  await time('the list', go('#/tasks'), page.locator('.rows li').nth(49));
  await time('a search', () => page.getByLabel('Search').fill(long), heading('Tasks 1'));
  await time('the long task', go(`#/tasks/${long}`), page.locator('.timeline li').nth(49));
  await time("a step's output", () => page.locator('summary').first().click(), page.locator('.timeline pre'));
  const earlier = page.getByRole('button', { name: 'earlier steps' });
  await time(
    'all of its steps, in three clicks',
    () => inTurn(3, () => earlier.click()),
    page.locator('.timeline li').nth(STEPS),
  );
}

/** The commands and the console, with 5,000 tasks stored and one of 2,000 steps. Commands are timed whole, from launch. */
export async function stored(t, model) {
  // The scripted model cannot write a summary, so the long task must fit its window.
  const stack = await benchStack(t, model, { OPAV_MODEL_CONTEXT: '1000000' });
  const short = await stack.play(mending(3));
  const long = await stack.play(mending(STEPS));
  await storeCopies(stack, short.events);
  await timeCommands(stack, long.id, short.id);
  await timeConsole(t, stack, long.id);
  await timeColdStarts(t, stack);
}
