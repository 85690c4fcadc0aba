import { once, setMaxListeners } from 'node:events';
import { type Environment, readSettings, type ServiceName } from '@opav/protocol';
import pTimeout from 'p-timeout';
import { type Logger, pino } from 'pino';
import * as z from 'zod';
import { type Bus, openBus } from './bus.ts';

export type { Logger };

/** After the drain, this long is left for clean-up. Then the connection closes, which ends any wait on NATS. */
const CLEAN_UP_MS = 5000;

const settings = {
  OPAV_DRAIN_SECONDS: z.coerce.number().nonnegative().default(3),
  OPAV_METRICS_PORT: z.coerce.number().int().min(0).max(65_535).optional(),
  OPAV_METRICS_HOST: z.string().default('127.0.0.1'),
};

export interface Service {
  name: ServiceName;
  bus: Bus;
  logger: Logger;
  env: Environment;
  /** Aborts when the service is asked to stop. */
  signal: AbortSignal;
  /** How long a step that is under way may go on after that. */
  drainMs: number;
  /** Work that the service waits for before it exits. If it fails, the service stops with that error. */
  defer(work: Promise<unknown>): void;
}

/**
 * Runs a service in this process until SIGTERM or SIGINT, and resolves once it has wound down.
 * `start` returns when the service is ready.
 */
export async function runService(name: ServiceName, start: (service: Service) => Promise<void>): Promise<void> {
  const { env } = process;
  const given = readSettings(settings, env);
  const logger = pino({ name });
  const drainMs = given.OPAV_DRAIN_SECONDS * 1000;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  await using bus = await openBus(env, `opav-${name}`);
  for (const request of ['SIGTERM', 'SIGINT']) process.on(request, () => stopping.abort());

  const deferred = new Set<Promise<unknown>>();
  let failure: unknown;
  const fail = (error: unknown) => {
    if (!signal.aborted) failure = error;
    stopping.abort();
  };
  const defer = (work: Promise<unknown>) => {
    const settled = work.catch(fail).finally(() => deferred.delete(settled));
    deferred.add(settled);
  };
  bus.closed.addEventListener('abort', () => fail(bus.closed.reason));

  const service = { name, bus, logger, env, signal, drainMs, defer };
  let hasStarted = false;
  if (given.OPAV_METRICS_PORT !== undefined) {
    const { serveMonitor } = await import('./monitor/server.ts');
    await serveMonitor(service, given.OPAV_METRICS_HOST, given.OPAV_METRICS_PORT, () => hasStarted);
  }
  await start(service).catch(fail);
  if (!signal.aborted) {
    // Once the server has our subscriptions, whoever sees "ready" can rely on them.
    await bus.nats.flush();
    hasStarted = true;
    logger.info('ready');
  }
  if (!signal.aborted) await once(signal, 'abort');
  const giveUp = setTimeout(() => void bus.nats.close(), drainMs + CLEAN_UP_MS);
  const woundDown = (async () => {
    while (deferred.size > 0) await Promise.all(deferred);
  })();
  // Work that hangs must not keep its leases, nor this process.
  await pTimeout(woundDown, { milliseconds: drainMs + 2 * CLEAN_UP_MS, message: false });
  clearTimeout(giveUp);
  if (failure) throw failure;
  logger.info('stopped');
}
