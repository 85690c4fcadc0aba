import * as z from 'zod';
import { actionSchema, kindSchema } from './action.ts';
import { checksSchema } from './checks.ts';
import { describeIssues, messageOf } from './errors.ts';

/** Below NATS's default payload limit, with room for the event that wraps the task. */
export const MAX_TASK_BYTES = 900_000;
const MAX_STEPS = 5000;
const MAX_LIST = 200;

export const taskIdSchema = z.string().regex(/^[A-Za-z0-9_-]{1,128}$/, 'must be 1 to 128 letters, digits, - or _');

export const grantSchema = z.enum(['public_api', 'delete_files', 'major_dependency', 'pull_request', 'test_changes']);
export type Grant = z.infer<typeof grantSchema>;

export const limitsSchema = z.strictObject({
  processSeconds: z.number().positive(),
  taskSeconds: z.number().positive(),
  costUsd: z.number().nonnegative(),
});
export type Limits = z.infer<typeof limitsSchema>;

function hasPossiblePort(domain: string): boolean {
  const port = Number(/:(\d+)$/.exec(domain)?.[1] ?? 1);
  return port >= 1 && port <= 65_535;
}

export const domainSchema = z
  .string()
  .regex(/^(\*\.)?([^\s/:*@?#[\]]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?$/, 'must be host, *.host or host:port, not a URL')
  .refine(hasPossiblePort, 'must have a port from 1 to 65535');

export const secretNameSchema = z.string().regex(/^[A-Za-z_]\w*$/, 'must be the NAME of an OPAV_SECRET_<NAME>');

/** Git would take a leading dash for an option. */
const gitArgument = z.string().regex(/^[^-\p{Cc}]\P{Cc}{0,4095}$/u, 'must be one line that does not begin with -');

export const taskSchema = z.strictObject({
  id: taskIdSchema.optional(),
  repo: gitArgument,
  base: gitArgument.optional(),
  branch: gitArgument.optional(),
  task: z.string().regex(/\S/, 'must say what is to be done'),
  kind: kindSchema.optional(),
  steps: z.array(actionSchema).max(MAX_STEPS).optional(),
  checks: checksSchema.optional(),
  domains: z.array(domainSchema).max(MAX_LIST).optional(),
  secrets: z.array(secretNameSchema).max(MAX_LIST).optional(),
  grants: z.array(grantSchema).max(MAX_LIST).optional(),
  limits: limitsSchema.partial().optional(),
  deliver: z.enum(['branch', 'pull_request']).optional(),
});
export type Task = z.infer<typeof taskSchema>;

/** A task, or the reason that it is none, with its id if that much is usable. */
export type ParsedTask = { ok: true; task: Task } | { ok: false; id: string | undefined; reason: string };

export function parseTask(value: unknown): ParsedTask {
  const parsed = taskSchema.safeParse(value);
  if (parsed.success) return { ok: true, task: parsed.data };
  return refusal(value, describeIssues(parsed.error));
}

/** Reads a payload of `opav.tasks.submit`. */
export function decodeTask(payload: Uint8Array): ParsedTask {
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(payload));
  } catch (error) {
    return refusal(undefined, `it is not JSON in UTF-8 (${messageOf(error).replace(/, .*/s, '')})`);
  }
  if (payload.length <= MAX_TASK_BYTES) return parseTask(value);
  return refusal(value, `it has ${payload.length} bytes, and the limit is ${MAX_TASK_BYTES}; split it`);
}

function refusal(value: unknown, cause: string): ParsedTask {
  const id = z.object({ id: taskIdSchema }).safeParse(value).data?.id;
  return { ok: false, id, reason: `Invalid task: ${cause}` };
}

/** A repository's URL without the user and token that it may hold. */
export const withoutCredentials = (repo: string) => repo.replace(/^(https?:\/\/)[^/?#\\]*@/i, '$1');
