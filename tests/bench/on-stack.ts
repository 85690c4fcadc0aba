import { makeRepo } from '../support/repo.ts';
import { startStack } from '../support/stack.ts';
import { modelSettings, SAMPLE } from './agents.ts';

/** A running stack for a scenario, with `play`, which publishes one task and resolves when it has succeeded. */
export async function benchStack(t, model, env = {}) {
  const stack = await startStack(t, { env: { ...modelSettings(model), ...env } });
  const sample = makeRepo(SAMPLE).path;
  async function play(commands, more = {}) {
    const chat = model.chat(commands);
    const startedAt = performance.now();
    const status = await stack.run({ repo: sample, task: chat.text, ...more });
    if (status.status !== 'succeeded')
      throw new Error(`A task is ${status.status}: ${status.reason ?? status.escalation?.summary}`);
    const firstMs = chat.turns[0].arrivedAt - startedAt;
    return { ...status, wholeMs: performance.now() - startedAt, firstMs, steps: chat.steps(), turns: chat.turns };
  }
  return Object.assign(stack, { sample, play });
}

let repositories = 0;

/** One of which no stack has a mirror or anything cached, as each run of a peer gets. */
export const newRepo = () => makeRepo({ ...SAMPLE, 'README.md': `Sample ${++repositories}\n` }).path;

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export async function inTurn(count, work) {
  const results = [];
  for (let index = 0; index < count; index++) results.push(await work(index));
  return results;
}

/** A step for `count` chats that holds each until all have reached it and `meanwhile` has run. */
export function barrier(count, meanwhile, command = 'true') {
  const { promise, resolve } = Promise.withResolvers();
  let arrived = 0;
  return () => {
    if (++arrived === count) resolve(Promise.resolve(meanwhile()).then(() => command));
    return promise;
  };
}
