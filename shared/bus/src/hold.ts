import { addAbortListener, once, setMaxListeners } from 'node:events';
import { messageOf, NoRoom, OpavError, subjects, type TaskState, WORKERS, type Worker } from '@opav/protocol';
import { backOffMs, consume, type Handled } from './queue.ts';
import type { Service } from './service.ts';
import { sleep } from './sleep.ts';
import { streams } from './streams.ts';
import type { TaskLog } from './task-log.ts';
import { isAhead, isCurrent, isSuperseded, issueTicket, REISSUE_MS, readTicket, type StintId } from './tickets.ts';
import { allowTries, MAX_STALLS, type TriesFor } from './tries.ts';
import { hasTurn, isMidStep } from './turns.ts';

/** A holder that has lived this long, and waits for another service, is not being crashed by its task. */
const SOUND_AFTER_MS = 5000;

/** Works on one task until `signal` aborts. It may be called at any point of a task's life. */
export type Holder = (log: TaskLog, signal: AbortSignal) => Promise<void>;

/** Why a holder's signal aborted, and what its appends throw from then on. */
export class StintOver extends Error {
  override name = 'StintOver';
}

/**
 * Takes this replica's share of the running tasks. The holder's signal aborts when its task pauses or ends, when
 * another replica has claimed it, or when the service stops. An `OpavError` from the holder fails the task; after
 * any other error the task is offered again.
 */
export async function holdTasks(service: Service, { slots }: { slots?: number }, holder: Holder): Promise<void> {
  const worker = WORKERS.find((name) => name === service.name);
  if (!worker) throw new Error(`The ${service.name} service holds no tasks`);
  const feed = worker === 'planner' || worker === 'executor' ? 'events' : 'milestones';
  const latest = new Map<string, Promise<unknown>>();
  const triesFor = allowTries();
  const queue = { stream: streams.work, name: worker, filter: subjects.work(worker, '>'), slots };
  await consume(service, queue, (message) => {
    const { id, stint } = readTicket(message.subject);
    // The stint before may still be clearing up in this process.
    const handled = Promise.resolve(latest.get(id)).then(async () => {
      using log = await service.bus.follow(id, feed);
      if (log.state.holders[worker] && (await isSuperseded(service.bus, message))) return 'done';
      return await hold({ service, worker, log, id, stint, triesFor }, holder);
    });
    const settled: Promise<unknown> = Promise.allSettled([handled]).then(
      () => latest.get(id) === settled && latest.delete(id),
    );
    latest.set(id, settled);
    return handled;
  });
}

interface Ticket extends StintId {
  service: Service;
  worker: Worker;
  log: TaskLog;
  triesFor: TriesFor;
}

const isOurs = ({ worker, log }: Ticket, state: TaskState) => state.holders[worker] === log.writer;

async function hold(ticket: Ticket, holder: Holder): Promise<Handled> {
  const { service, worker, log } = ticket;
  if (!(await log.append((state) => isCurrent(ticket, state) && { type: 'task.claimed', service: worker }))) {
    return isAhead(ticket, log.state) ? { retryInMs: backOffMs(0) } : 'done';
  }
  log.fence = (state) => {
    if (!isOurs(ticket, state)) throw new StintOver(`This ${worker} no longer holds ${log.id}`);
  };
  const stalls = () => log.state.stalls[worker] ?? 0;
  const failure = stalls() > MAX_STALLS ? new Error('it crashed each time') : await attend(ticket, holder);

  if (!isCurrent(ticket, log.state)) return 'done';
  if (!isOurs(ticket, log.state)) return 'theirs';
  if (failure instanceof NoRoom) await log.append({ type: 'task.delayed', reason: failure.message });
  if (!failure || failure instanceof NoRoom) {
    await log.append({ type: 'task.released', service: worker });
    return { retryInMs: failure ? backOffMs(0) : 0 };
  }
  service.logger.error({ task: log.id, err: failure }, 'work on a task failed');
  if (stalls() >= ticket.triesFor(ticket.id, failure)) {
    const isPlain = failure instanceof OpavError;
    await log.fail(isPlain ? failure.message : `The ${worker} gave up after ${stalls()} tries: ${messageOf(failure)}`);
  }
  return log.state.ended ? 'done' : { retryInMs: backOffMs(stalls()) };
}

/** Runs the holder until the stint is over for this replica. Returns the error that cut it short, if one did. */
async function attend(ticket: Ticket, holder: Holder): Promise<unknown> {
  const { service, worker, log } = ticket;
  const over = new AbortController();
  const { signal } = over;
  setMaxListeners(0, signal);
  const end = (why: string) => over.abort(new StintOver(`The ${worker}'s work on ${log.id} is over: ${why}`));
  using cleanUp = new DisposableStack();
  cleanUp.defer(() => end('it failed'));

  const check = () => {
    if (!isOurs(ticket, log.state)) end('the task has paused, ended or passed to another replica');
    else if (log.closed.aborted) over.abort(log.closed.reason);
    else if (service.signal.aborted && !isMidStep(worker, log.state)) end('the service is stopping');
  };
  const drain = () => {
    const { drainMs } = service;
    cleanUp.use(setTimeout(end, drainMs, 'the service is stopping'));
    check();
  };
  cleanUp.defer(log.on(check));
  // Not addEventListener's `signal` option: once garbage is collected, Node may leave such a listener in place.
  cleanUp.use(addAbortListener(log.closed, check));
  if (service.signal.aborted) drain();
  else cleanUp.use(addAbortListener(service.signal, drain));
  check();
  cleanUp.use(setInterval(() => forgiveStalls(ticket).catch(() => {}), SOUND_AFTER_MS));

  try {
    signal.throwIfAborted();
    if (worker === 'executor') service.defer(summonOthers(ticket, signal));
    await holder(log, signal);
    if (!signal.aborted) await once(signal, 'abort');
  } catch (error) {
    if (!signal.aborted) return error;
  }
  return signal.reason instanceof StintOver ? undefined : signal.reason;
}

/** Only executors have a limit on tasks. The other services join a task once it has one, so a queue costs them nothing. */
async function summonOthers(ticket: Ticket, signal: AbortSignal): Promise<void> {
  const others = WORKERS.filter((worker) => worker !== 'executor');
  do await Promise.all(others.map((worker) => issueTicket(ticket.service.bus, worker, ticket)));
  while (await sleep(REISSUE_MS, signal));
}

/** Otherwise the deaths of holders that only waited would add up, for as long as another service was away. */
async function forgiveStalls({ worker, log }: Ticket): Promise<void> {
  const isDue = (state: TaskState) => (state.stalls[worker] ?? 0) > 1 && !hasTurn(worker, state);
  await log.append((state) => isDue(state) && { type: 'task.kept', service: worker });
}
