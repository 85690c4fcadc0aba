import { stripVTControlCharacters } from 'node:util';
import { Client, type Service } from '@opav/bus';
import {
  decisionSchema,
  decodeTask,
  describeIssues,
  MAX_TASK_BYTES,
  OpavError,
  type Status,
  statusSchema,
  tellRequestSchema,
} from '@opav/protocol';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import * as z from 'zod';
import { OpenLogs } from './open-logs.ts';
import { TaskFinder } from './task-finder.ts';
import { taskPage } from './task-page.ts';

/** All who hold the token are one person to the console. */
const BY = 'console';

const limit = z.coerce.number().int().positive().default(50);
const listQuery = z.object({ status: statusSchema.shape.status.optional(), search: z.string().default(''), limit });

function parse<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new OpavError(`Invalid request: ${describeIssues(parsed.error)}`);
  return parsed.data;
}

const bodyOf = (context: Context): Promise<object> =>
  context.req.json<object>().catch(() => {
    throw new OpavError('Invalid request: it is not JSON');
  });

export interface TaskList {
  tasks: Status[];
  /** How many match, of which `tasks` are the first. */
  total: number;
}

/** What the page asks for. It is not a public interface: programs use the subjects or the client. */
export function consoleApi(service: Service) {
  const client = new Client(service.bus);
  const logs = new OpenLogs(client, service.signal);
  const finder = new TaskFinder(service.bus, service.signal);
  const tooLarge = (context: Context) => context.json({ error: `The limit is ${MAX_TASK_BYTES} bytes` }, 413);

  return new Hono()
    .use(bodyLimit({ maxSize: MAX_TASK_BYTES, onError: tooLarge }))
    .get('/tasks', async (context) => {
      const query = parse(listQuery, context.req.query());
      const found = await finder.find(query);
      const current = (status: Status) => (status.status === 'running' ? logs.status(status.id) : status);
      const tasks = await Promise.all(found.slice(0, query.limit).map(current));
      return context.json({ tasks, total: found.length } satisfies TaskList);
    })
    .get('/inbox', async (context) => {
      // The oldest first, so that a new one never pushes another under somebody's pointer.
      const raisedAt = ({ escalation }: Status) => Date.parse(escalation?.raisedAt ?? '');
      const paused = (await finder.find({ status: 'paused', search: '' })).sort((a, b) => raisedAt(a) - raisedAt(b));
      const tasks = paused.slice(0, parse(limit, context.req.query('limit')));
      return context.json({ tasks, total: paused.length } satisfies TaskList);
    })
    .get('/tasks/:id', async (context) =>
      context.json(taskPage(await logs.get(context.req.param('id')), parse(limit, context.req.query('limit')))),
    )
    .get('/tasks/:id/output/:index', async (context) => {
      const event = (await logs.get(context.req.param('id'))).events[Number(context.req.param('index'))];
      if (event?.type !== 'action.finished') throw new OpavError('There is no such step');
      return context.json(stripVTControlCharacters(event.observation));
    })
    .get('/tasks/:id/diff', async (context) => context.json(await client.diff(context.req.param('id'))))
    .get('/tasks/:id/record', async (context) => context.json(await client.export(context.req.param('id'))))
    .get('/blobs/:name{.+}', async (context) => {
      const bytes = await service.bus.blobs.get(context.req.param('name'));
      return context.body(new Uint8Array(bytes), 200, { 'content-type': 'application/octet-stream' });
    })
    .post('/tasks', async (context) => {
      const parsed = decodeTask(new Uint8Array(await context.req.arrayBuffer()));
      if (!parsed.ok) throw new OpavError(parsed.reason);
      return context.json({ id: await client.submit(parsed.task) });
    })
    .post('/decisions', async (context) => {
      await client.decide(parse(decisionSchema, { ...(await bodyOf(context)), by: BY }));
      return context.json({ ok: true });
    })
    .post('/tasks/:id/tell', async (context) => {
      const { task, text } = parse(tellRequestSchema, { ...(await bodyOf(context)), task: context.req.param('id') });
      await client.tell(task, text, BY);
      return context.json({ ok: true });
    })
    .post('/tasks/:id/cancel', async (context) => {
      await client.cancel(context.req.param('id'), BY);
      return context.json({ ok: true });
    });
}
