import type { Client } from '@opav/bus';
import { type Decision, taskOfEscalation } from '@opav/protocol';
import { withServices } from '../session.ts';
import { type Output, print, printJson } from '../view/terminal.ts';
import { whoAmI } from './person.ts';

function request({ json }: Output, done: string, make: (client: Client) => Promise<void>): Promise<void> {
  return withServices(async (client) => {
    await make(client);
    if (json) printJson({ ok: true });
    else print(done);
  });
}

export function decide(decision: Decision['decision'], escalation: string, options: Output & { message?: string }) {
  const done = `${decision === 'approve' ? 'Approved' : 'Denied'}. Follow the task with: opav wait ${taskOfEscalation(escalation)}`;
  return request(options, done, (client) =>
    client.decide({ escalation, decision, message: options.message, by: whoAmI() }),
  );
}

export function cancel(id: string, options: Output): Promise<void> {
  return request(options, `Cancelled task ${id}.`, (client) => client.cancel(id, whoAmI()));
}

export function tell(id: string, words: string[], options: Output): Promise<void> {
  return request(options, 'The model gets this at its next turn.', (client) =>
    client.tell(id, words.join(' '), whoAmI()),
  );
}
