import { fileURLToPath } from 'node:url';
import { connectClient } from '@opav/bus';
import { SERVICES, statusOf } from '@opav/protocol';
import { startChild } from './child.ts';
import { patiently, startNats } from './nats.ts';
import { scratch } from './scratch.ts';
import { eventually } from './wait.ts';

export const OPAV = fileURLToPath(new URL('../../opav', import.meta.url));

/**
 * A real NATS and the five services, each a process of `./opav service`, stopped when the test `t` ends.
 * `env` goes to every service. `nats` is a server to use in place of a new one.
 */
export async function startStack(t, { env: extra = {}, services = SERVICES, nats = undefined, program = OPAV } = {}) {
  nats ??= await startNats();
  const home = scratch('home');
  const env = { OPAV_NATS_URL: nats.url, OPAV_HOME: home, OPAV_CONSOLE_PORT: '0', OPAV_DRAIN_SECONDS: '0', ...extra };
  const client = await patiently(() => connectClient(env));
  const stack = {
    nats,
    home,
    env,
    client,
    /** The newest process of each service: `{pid, kill, exited, stop, stdout, stderr}`. */
    services: {},
    /** Every process that was started. */
    processes: [],

    /** Starts one more replica, and waits until it is ready. */
    async start(name, more = {}) {
      const service = Object.assign(startChild(program, ['service', name], { env: { ...env, ...more } }), { name });
      stack.services[name] = service;
      stack.processes.push(service);
      await service.printed(/"msg":"ready"/);
      return service;
    },

    /** Kills NATS and every living service at once, and starts them again. */
    async crashAndRestart() {
      const living = stack.processes.filter(({ running }) => running);
      for (const service of living) service.kill('SIGKILL');
      await Promise.all([nats.kill(), ...living.map(({ exited }) => exited)]);
      await nats.start();
      await Promise.all(living.map(({ name }) => stack.start(name)));
      // A request that is made before the client has reconnected is lost.
      await eventually('the client to reconnect', () => client.bus.nats.rtt().then(String, () => false));
    },

    /** Runs an opav command against this stack. Resolves to `{status, stdout, stderr}`. */
    opav: (args, options = {}) => startChild(OPAV, args, { ...options, env: { ...env, ...options.env } }).done,

    /** Submits a task, and waits as `settled` does. */
    run: async (task) => stack.settled(await client.submit(task)),

    /** Waits until the task ends or pauses. Resolves to its Status, with `events`, `results` (each `action.finished`) and `state`. */
    async settled(id) {
      using log = await client.watch(id);
      await log.until((state) => state.ended ?? state.open);
      const results = log.events.filter((event) => event.type === 'action.finished');
      return { ...statusOf(log.state, Date.now()), events: [...log.events], results, state: log.state };
    },

    /** Decides the escalation of a paused Status, and waits as `settled` does. */
    async decide(paused, decision, message = undefined) {
      if (!paused.escalation) throw new Error(`Task ${paused.id} is ${paused.status}, not paused: ${paused.reason}`);
      await client.decide({ escalation: paused.escalation.id, decision, message });
      return stack.settled(paused.id);
    },

    /** Waits for the task's first event of this type that `matches`. */
    async event(id, type, matches = (_) => true) {
      for await (const event of client.events(id, { follow: true })) {
        if (event.type === type && matches(event)) return event;
      }
      throw new Error(`Task ${id} ended with no such ${type} event: ${(await client.status(id)).reason}`);
    },

    /** The console's link, with its token. */
    consoleLink: () => /"url":"([^"]+)","msg":"console"/.exec(stack.services.escalation.stdout)[1],

    /** All that the services have printed. */
    logs: () => stack.processes.map(({ stdout, stderr }) => stdout + stderr).join(''),

    async stop() {
      await Promise.all(stack.processes.map((service) => service.stop()));
      await client.close();
      await nats.kill();
    },
  };
  t.teardown(async () => {
    if (!t.passing()) console.error(stack.logs().replace(/^\{"level":30,.*\n/gm, ''));
    await stack.stop();
  });
  await Promise.all(services.map((name) => stack.start(name)));
  return stack;
}
