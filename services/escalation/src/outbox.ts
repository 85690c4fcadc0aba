import {
  type Bus,
  backOffMs,
  consume,
  issueTicket,
  Roster,
  restUntilMilestone,
  type Service,
  streams,
  type TaskLog,
  TYPE_HEADER,
} from '@opav/bus';
import { isActive, statusOf, subjects, type TaskEvent } from '@opav/protocol';

const SLOTS = 512;

type Duty = (given: { bus: Bus; roster: Roster; log: TaskLog; seq: number }) => Promise<unknown>;

/** What must follow each kind of event. A duty that runs late or twice does no harm. */
const DUTIES: Partial<Record<TaskEvent['type'], Duty>> = {
  async 'task.submitted'({ roster, log }) {
    if (isActive(log.state)) await roster.add(log.state);
  },
  'task.prepared': async () => {},
  async 'escalation.raised'({ bus, log: { id }, seq }) {
    // It may be open no longer: another replica can take a decision while this one is away.
    const event = (await bus.logs.read(id, { seq: seq - 1 }))[0]?.event;
    if (event?.type !== 'escalation.raised') return;
    await announce(bus, subjects.escalations(id), event.escalation.id, event.escalation);
  },
  async 'escalation.decided'({ bus, roster, log }) {
    const { state } = log;
    if (state.doomed) await log.fail(state.doomed);
    else if (isActive(state)) await Promise.all([issueTicket(bus, 'executor', state), roster.add(state)]);
  },
  'task.ended': ({ bus, log: { id, state } }) => announce(bus, subjects.results(id), id, statusOf(state, Date.now())),
};

/**
 * Reads every log through one durable consumer, and carries out what an event entails: the list of tasks, the
 * announcements, and the next stint. An event is acknowledged only afterwards, so no crash can lose any of them.
 */
export function runOutbox(service: Service): Promise<void> {
  const { bus } = service;
  const roster = new Roster(bus);
  void roster.keep(service);
  const queue = { stream: streams.log, name: 'outbox', headersOnly: true, slots: SLOTS };
  return consume(service, { ...queue, rest: restUntilMilestone(service) }, async (message) => {
    const duty = DUTIES[message.headers?.get(TYPE_HEADER) as TaskEvent['type']];
    if (!duty) return 'done';
    using log = await bus.follow(message.subject.slice(subjects.log('').length), 'milestones');
    // A node that has yet to learn that it leads no more answers with an old log.
    if (log.seq < message.seq) return { retryInMs: backOffMs(message.info.deliveryCount) };
    await bus.index.put(log);
    await duty({ bus, roster, log, seq: message.seq });
    return 'done';
  });
}

async function announce(bus: Bus, subject: string, msgID: string, payload: object): Promise<void> {
  await bus.jetstream.publish(subject, JSON.stringify(payload), { msgID });
}
