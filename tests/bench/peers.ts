import { setTimeout as delay } from 'node:timers/promises';
import { eventually } from '../support/wait.ts';
import { echoes, prepareRun } from './agents.ts';
import { agentProcesses, figure, median, timed } from './figures.ts';
import { benchStack, inTurn, newRepo, times } from './on-stack.ts';

const ROUNDS = 5;
const THINKING_MS = 2500;
const AGENTS = ['codex', 'pi', 'opav'];
const idle = () => eventually('the agents to stop', () => agentProcesses().length === 0);

const reposOn = (stack) => Object.entries({ 'new repository': newRepo, 'known repository': () => stack.sample });

/** The agents take turns, and each starts with nothing running. A first round, not counted, fills their homes. */
async function coldRuns(model, work, rounds) {
  const runs = Object.fromEntries(AGENTS.map((agent) => [agent, []]));
  for (const agent of times(rounds + 1, () => AGENTS).flat()) {
    runs[agent].push(await prepareRun(agent, model, work)());
    await idle();
  }
  /** Prints a figure for each agent, and returns them. */
  return (name, pick, unit) => {
    const medians = Object.fromEntries(AGENTS.map((agent) => [agent, median(runs[agent].slice(1).map(pick))]));
    for (const agent of AGENTS) figure(`${name}, ${agent}`, medians[agent], unit);
    return medians;
  };
}

/** 50 steps, beside Codex and pi. */
export const peers = (work) => async (t, model) => {
  const of = await coldRuns(model, work, ROUNDS);
  const step = of('a step', ({ steps }) => median(steps), 'ms');
  figure('a step, opav over Codex', step.opav / step.codex, '', 0.2);
  figure('a step, opav over pi', step.opav / step.pi, '', 1);
  const whole = of('a whole cold run', (run) => run.wholeMs, 'ms');
  figure('a whole cold run, opav over Codex', whole.opav / whole.codex, '', 0.5);
  const bytes = of('the first request', (run) => run.firstBytes, 'bytes');
  figure('the first request, opav over Codex', bytes.opav / bytes.codex, '', 0.25);
  const first = of('launch to first request', (run) => run.firstMs, 'ms');

  const stack = await benchStack(t, model);
  for (const [name, repoOf] of reposOn(stack)) {
    const play = () => stack.play(work.commands, { repo: repoOf(), kind: work.kind });
    const warm = (await inTurn(ROUNDS + 1, play)).slice(1);
    const publishMs = median(warm.map((run) => run.firstMs));
    figure(`running stack, ${name}: a step`, median(warm.map(({ steps }) => median(steps))), 'ms');
    figure(`running stack, ${name}: a whole run`, median(warm.map((run) => run.wholeMs)), 'ms');
    figure(`running stack, ${name}: publish to first request`, publishMs, 'ms');
    figure(`running stack, ${name}: that over Codex's launch`, publishMs / first.codex, '', 0.5);
  }
};

/** Eight runs of 50 steps at once, beside eight of pi. */
export const eight = (work) => async (t, model) => {
  const stack = await benchStack(t, model);
  async function onStack(repoOf) {
    const repos = times(8, repoOf);
    return timed(() => Promise.all(repos.map((repo) => stack.play(work.commands, { repo, kind: work.kind }))));
  }
  const rounds = await inTurn(ROUNDS + 1, async () => {
    const runs = times(8, (seat) => prepareRun('pi', model, work, seat));
    const round = { pi: await timed(() => Promise.all(runs.map((run) => run()))) };
    for (const [name, repoOf] of reposOn(stack)) round[name] = await onStack(repoOf);
    return round;
  });
  const of = (name) => median(rounds.slice(1).map((round) => round[name]));
  figure('pi', of('pi'), 'ms');
  for (const [name] of reposOn(stack)) {
    figure(`opav, ${name}`, of(name), 'ms');
    figure(`opav, ${name}, over pi`, of(name) / of('pi'), '', 0.5);
  }
};

/** Steps that print 50 MB: of digits, which are the easiest to search for secrets, and of a listing of files. */
export async function output(_, model) {
  const lines = { digits: '0123456789'.repeat(8), 'a listing': '"$(find /usr -ls 2>/dev/null | head -c 100000)"' };
  const commands = ['true', ...Object.values(lines).map((line) => `yes ${line} | head -c 50000000`)];
  const of = await coldRuns(model, { commands, kind: 'chore' }, 3);
  for (const [at, name] of Object.keys(lines).entries()) {
    const step = of(name, ({ steps }) => steps[at + 1], 'ms');
    figure(`${name}, opav over pi`, step.opav / step.pi);
  }
}

/** As with a hosted model: each reply takes seconds, in which what was kept warm goes cold, and has a price. */
export async function unhurried(_, model) {
  const commands = echoes(6).map((command) => () => delay(THINKING_MS, command));
  const of = await coldRuns(model, { commands, kind: 'chore', price: '3,15' }, 3);
  const step = of('a step', ({ steps }) => median(steps), 'ms');
  figure('a step, opav over Codex', step.opav / step.codex);
  figure('a step, opav over pi', step.opav / step.pi);
}
