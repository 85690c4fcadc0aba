import { setTimeout as delay } from 'node:timers/promises';
import { makeRepo } from '../support/repo.ts';
import { eventually } from '../support/wait.ts';
import { echoes, SAMPLE } from './agents.ts';
import { agentProcesses, figure, median, memoryMiB, quantile, timed } from './figures.ts';
import { barrier, benchStack, inTurn, times } from './on-stack.ts';

/** A step late in a long task, and a step in a large repository. */
export async function growth(t, model) {
  const stack = await benchStack(t, model);
  const long = (await inTurn(4, () => stack.play(echoes(210), { kind: 'chore' }))).slice(1);
  const around = (step) => median(long.flatMap(({ steps }) => steps.slice(step - 10, step + 10)));
  figure('step 20', around(20), 'ms');
  figure('step 200', around(200), 'ms');
  figure('step 200 over step 20', around(200) / around(20), '', 1.5);

  const files = times(50_000, (index) => [`src/${index % 50}/${index % 1000}/${index}.txt`, `${index}\n`]);
  const large = makeRepo({ ...SAMPLE, ...Object.fromEntries(files) }).path;
  const commands = [...echoes(60), ...times(20, (index) => `echo '# ${index}' >> add.sh`)];
  const quiet = {};
  for (const [name, repo] of Object.entries({ '3 files': makeRepo(SAMPLE).path, '50,000 files': large })) {
    const [first, ...runs] = await inTurn(4, () => stack.play(commands, { repo, kind: 'chore' }));
    const startOf = (run) => run.firstMs + run.steps[0];
    quiet[name] = median(runs.flatMap(({ steps }) => steps.slice(10, 60)));
    figure(`${name}: publish to the end of step 1, first task`, startOf(first), 'ms');
    figure(`${name}: publish to the end of step 1, later tasks`, median(runs.map(startOf)), 'ms');
    figure(`${name}: a step that writes nothing`, quiet[name], 'ms');
    figure(`${name}: a step that edits`, median(runs.flatMap(({ steps }) => steps.slice(60))), 'ms');
  }
  figure('a step that writes nothing, large over small', quiet['50,000 files'] / quiet['3 files'], '', 2);
}

/** A command's limit on file locks is when it began, in milliseconds since boot, rounded up to the next 10. */
const OVERDUE = 'mkfifo /tmp/alive; ulimit -x >/tmp/began; sleep 600 1<>/tmp/alive &';
/** A younger command sees that one die. */
const WITNESS = `read -r </tmp/alive; read -r now _ </proc/uptime; echo "lived $((\${now/./}0 + 10 - $(</tmp/began))) ms"`;

/** 100 tasks at once: their memory, and how late the watchdog is for each one's overdue command. */
export async function hundred(t, model) {
  const stack = await benchStack(t, model, { OPAV_EXECUTOR_SLOTS: '100' });
  async function heldMiB(count) {
    let held = 0;
    const hold = barrier(count, () => delay(2000).then(() => (held = memoryMiB())));
    const wholeMs = await timed(() =>
      Promise.all(times(count, () => stack.play([...echoes(10), hold, ...echoes(10)], { kind: 'chore' }))),
    );
    return { held, wholeMs };
  }
  const [one, all] = [await heldMiB(1), await heldMiB(100)];
  figure('memory with one task', one.held, 'MiB');
  figure('memory for each further task', (all.held - one.held) / 99, 'MiB', 25);
  figure('100 tasks of 21 steps, all succeeded', all.wholeMs / 1000, 's');

  const limits = { processSeconds: 20 };
  const commands = ['true', barrier(100, () => {}, OVERDUE), () => delay(5000, WITNESS)];
  const runs = await Promise.all(times(100, () => stack.play(commands, { limits, kind: 'chore' })));
  const late = runs.map(({ turns }) => /lived (\d+) ms/.exec(turns.at(-1).result)[1] - limits.processSeconds * 1000);
  if (Math.min(...late) < 0) throw new Error(`A command was killed ${-Math.min(...late)} ms early`);
  figure('a kill is late by, median', median(late), 'ms');
  figure('a kill is late by, 99th percentile', quantile(late, 0.99), 'ms', 250);
}

/** What a paused task holds once its sandbox is gone. */
export async function paused(t, model) {
  const stack = await benchStack(t, model, { OPAV_KEEP_SANDBOX_SECONDS: '1' });
  const before = agentProcesses().length;
  const steps = [
    { action: 'shell', command: 'true' },
    { action: 'ask', question: 'Go on?' },
  ];
  const tasks = await Promise.all(
    times(10, () => stack.run({ repo: stack.sample, task: 'Wait', kind: 'chore', steps })),
  );
  await eventually('sandboxes to go', () => agentProcesses().length <= before, 20_000).catch(() => {});
  const count = tasks.filter(({ status }) => status === 'paused').length;
  figure(`processes held by ${count} paused tasks`, agentProcesses().length - before, '', 0);
}
