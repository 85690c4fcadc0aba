import { availableParallelism } from 'node:os';
import { holdTasks, type Service, type TaskLog, watchdogAlive } from '@opav/bus';
import { type Cache, environmentOf, openCache } from '@opav/checks';
import { readSettings } from '@opav/protocol';
import { keepExpiring, openMirror } from '@opav/repo';
import { Redactor } from '@opav/rules';
import { connectSandboxes, type Sandboxes, taskSecrets } from '@opav/sandbox';
import PQueue from 'p-queue';
import * as z from 'zod';
import { attend } from './attend.ts';
import type { Job } from './job.ts';
import { PrintedSecrets } from './printed-secrets.ts';

const HOUR_MS = 3_600_000;

const settings = {
  OPAV_VERIFY_SLOTS: z.coerce.number().int().positive().default(Math.max(4, availableParallelism())),
};

interface Shared {
  service: Service;
  sandboxes: Sandboxes;
  cache: Cache;
  slots: PQueue;
}

export async function start(service: Service): Promise<void> {
  const { env, bus, signal } = service;
  const given = readSettings(settings, env);
  const shared: Shared = {
    service,
    sandboxes: await connectSandboxes(env, bus.installation),
    cache: openCache(env),
    slots: new PQueue({ concurrency: given.OPAV_VERIFY_SLOTS }),
  };
  const sweep = () => shared.cache.sweep().catch((err) => service.logger.warn({ err }, 'could not sweep the cache'));
  const sweeping = setInterval(sweep, HOUR_MS);
  signal.addEventListener('abort', () => clearInterval(sweeping));
  service.defer(sweep());
  service.defer(keepExpiring(env, signal, (err) => service.logger.warn({ err }, 'could not expire mirrors')));
  await holdTasks(service, {}, (log, stint) => attend(log, stint, (until) => jobFor(shared, log, until)));
}

async function jobFor({ service, sandboxes, cache, slots }: Shared, log: TaskLog, signal: AbortSignal): Promise<Job> {
  const secrets = taskSecrets(log.state, service.env);
  const redactor = new Redactor(secrets);
  const url = await service.bus.repos.urlOf(log.state);
  const mirror = (await openMirror(url, service.env, signal)).forTask(log.state);
  const claims = log.events.filter((event) => event.type === 'task.claimed' && event.service === 'verifier');
  if (claims.length > 1) await sandboxes.destroyAll(log.id, 'verify');
  return {
    state: log.state,
    signal,
    mirror,
    blobs: service.bus.blobs,
    cache,
    environment: environmentOf(log.state, service.env, mirror.source.identity),
    redact: (text) => redactor.redact(text).text,
    printed: new PrintedSecrets(redactor),
    openSandbox: () => sandboxes.open(log.state, 'verify', signal),
    watched: () => watchdogAlive(service.bus, sandboxes.scope, signal),
    inSlot: (priority, work) => inSlot(slots, Number(priority === 'verdict'), signal, work),
    progress: async (run) => void (await log.append({ type: 'check.finished', ...run })),
    defer: (work) => service.defer(work),
    warn: (message, err) => signal.aborted || service.logger.warn({ task: log.id, err }, message),
  };
}

/** An abort ends the wait at once, but work that has begun is awaited, so that it can clear up. */
function inSlot<T>(slots: PQueue, priority: number, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  let begun: Promise<T> | undefined;
  const begin = () => {
    begun = work();
    return begun;
  };
  return slots.add(begin, { priority, signal }).catch((error) => begun ?? Promise.reject(error));
}
