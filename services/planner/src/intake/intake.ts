import { type Bus, consume, issueTicket, type Service, streams } from '@opav/bus';
import {
  decodeTask,
  digest,
  type EventDraft,
  isActive,
  messageOf,
  OpavError,
  type ParsedTask,
  withoutCredentials,
} from '@opav/protocol';
import { readTerms, type TermsFor } from './terms.ts';

const SLOTS = 32;
/** A submission that has been handed out this often, and has no log yet, would come back for ever. */
const MAX_TRIES = 10;

/** Turns each submission into the first event of a log, and queues the task for an executor. */
export async function takeSubmissions(service: Service): Promise<void> {
  const { bus, logger } = service;
  const termsFor = await readTerms(service);
  await consume(service, { stream: streams.submissions, name: 'intake', slots: SLOTS }, async (message) => {
    const parsed = decodeTask(message.data);
    // The same message must get the same id when it is delivered again.
    const derived = digest(`${bus.installation}/${message.seq}`).slice(0, 10);
    const id = (parsed.ok ? parsed.task.id : parsed.id) ?? derived;
    using log = await bus.follow(id);
    const first = log.events.length === 0 && (await firstEvent(bus, id, parsed, termsFor, message.info.deliveryCount));
    const fresh = await log.append(() => log.events.length === 0 && first);
    logger.info({ task: id, event: log.events[0]?.type }, fresh ? 'took in a task' : 'ignored a repeated id');
    if (isActive(log.state)) await issueTicket(bus, 'executor', log.state);
    return 'done';
  });
}

const rejected = (reason: string): EventDraft => ({ type: 'task.ended', status: 'rejected', reason });
const gaveUp = (cause: string) => rejected(`The planner gave up taking the task in after ${MAX_TRIES} tries: ${cause}`);

async function firstEvent(
  bus: Bus,
  id: string,
  parsed: ParsedTask,
  termsFor: TermsFor,
  tries: number,
): Promise<EventDraft> {
  if (!parsed.ok) return rejected(parsed.reason);
  if (tries > MAX_TRIES) return gaveUp('it crashed each time');
  try {
    const { task } = parsed;
    const terms = await termsFor(id, task);
    const repo = withoutCredentials(task.repo);
    if (repo === task.repo) return { type: 'task.submitted', task, terms };
    await bus.repos.keep(id, task.repo);
    return { type: 'task.submitted', task: { ...task, repo }, terms, hasCredentials: true };
  } catch (error) {
    if (error instanceof OpavError) return rejected(error.message);
    if (tries < MAX_TRIES) throw error;
    return gaveUp(messageOf(error));
  }
}
