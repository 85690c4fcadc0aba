import { dollars, duration, type Status, safeLine, statusOf } from '@opav/protocol';
import { withServices, withSession } from '../session.ts';
import { diffLines } from '../view/diff.ts';
import { escalationLines } from '../view/escalation.ts';
import { Progress } from '../view/progress.ts';
import { STATUS_STYLES, statusLines } from '../view/report.ts';
import { columns, dim, note, type Output, paint, print, printJson } from '../view/terminal.ts';

type Stream = Output & { follow?: boolean };

function table(statuses: Status[]): string[] {
  const idWidth = statuses.reduce((widest, { id }) => Math.max(widest, id.length), 2);
  const row = (id: string, status: string, time: string, cost: string, title: string) =>
    [id.padEnd(idWidth), status, time.padStart(7), cost.padStart(7), title].join('  ');
  return [
    dim(row('ID', 'STATUS   ', 'TIME', 'COST', 'TASK')),
    ...statuses.map(({ id, status, runningSeconds, costUsd, title, reason }) => {
      const text = safeLine(title || (reason ?? ''), Math.max(30, columns() - idWidth - 32));
      return row(id, paint(STATUS_STYLES[status], status.padEnd(9)), duration(runningSeconds), dollars(costUsd), text);
    }),
  ];
}

export function list({ json }: Output): Promise<void> {
  return withSession({}, async ({ client }) => {
    const statuses = await client.list();
    if (json) statuses.forEach(printJson);
    else if (statuses.length > 0) print(table(statuses).join('\n'));
    else note('There are no tasks yet; "opav demo" runs one');
  });
}

export function status(id: string, { json }: Output): Promise<void> {
  return withSession({}, async ({ client }) => {
    const { state } = await client.record(id);
    const current = statusOf(state, Date.now());
    if (json) printJson(current);
    else print(...statusLines(current, state));
  });
}

export function logs(id: string, { json, follow }: Stream): Promise<void> {
  return withSession({}, async ({ client }) => {
    const progress = new Progress(id, true);
    for await (const event of client.events(id, { follow })) {
      if (json) printJson(event);
      else if (event.type === 'task.ended')
        print('', safeLine([`Task ${id} ${event.status}`, event.reason ?? []].flat().join(': ')));
      else print(...progress.linesFor(event));
    }
  });
}

export function diff(id: string, { json }: Output): Promise<void> {
  return withServices(async (client) => {
    await client.record(id);
    const text = await client.diff(id);
    if (json) printJson({ id, diff: text });
    else if (!text) note(`Task ${id} has changed nothing`);
    else if (process.stdout.isTTY) print(diffLines(text).join('\n'));
    // Unaltered, so that `git apply` takes it.
    else process.stdout.write(text);
  });
}

export function exportRecord(id: string): Promise<void> {
  return withServices(async (client) => printJson(await client.export(id)));
}

export function escalations({ json, follow }: Stream): Promise<void> {
  return withSession({}, async ({ client }) => {
    let isEmpty = true;
    for await (const escalation of client.escalations({ follow })) {
      isEmpty = false;
      if (json) printJson(escalation);
      else print(...escalationLines(escalation), '');
    }
    if (isEmpty && !json) note('No escalation is open');
  });
}
