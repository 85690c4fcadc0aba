import * as z from 'zod';
import { taskIdSchema } from './task.ts';

const triggerSchema = z.enum([
  'time_limit',
  'repeated_error',
  'domain',
  'secret',
  'delete_outside_root',
  'cost',
  'sensitive_file',
  'payment',
  'login',
  'approval',
  'warning',
  'unverifiable',
  'question',
]);
export type Trigger = z.infer<typeof triggerSchema>;

/** Facts by name, such as `command`, `domain`, `file` or `diff`. */
const detailsSchema = z.record(z.string(), z.unknown());

export const escalationSchema = z.object({
  id: z.string(),
  task: z.string(),
  trigger: triggerSchema,
  summary: z.string(),
  details: detailsSchema,
  raisedAt: z.string(),
});
export type Escalation = z.infer<typeof escalationSchema>;

/** A reason to pause for a human, before it is raised. */
export const concernSchema = z.object({
  trigger: triggerSchema,
  /** One sentence for a person. */
  summary: z.string(),
  details: detailsSchema,
  /** Exactly what a decision settles, as keys such as `domain:docs.example.com`. See `decisionOn`. */
  covers: z.array(z.string()),
  /** The limit that an approval grants again. */
  limit: z.enum(['taskSeconds', 'costUsd']).optional(),
  /** A denial fails the task. That always holds for a limit, and for a task with supplied steps. */
  fatal: z.boolean().optional(),
});
export type Concern = z.infer<typeof concernSchema>;

export const DOMAIN_KEY = 'domain:';

/** The key that an escalation must cover for its approval to open the gate to `host`. */
export const domainKey = (host: string) => DOMAIN_KEY + host;

export const decisionSchema = z.strictObject({
  escalation: z.string(),
  decision: z.enum(['approve', 'deny']),
  message: z.string().max(20_000).optional(),
  /** Who decides, in their own words. */
  by: z.string().max(200).optional(),
});
export type Decision = z.infer<typeof decisionSchema>;

/** An escalation's id holds its task's, so that a decision needs no index to find the log. */
export const escalationId = (task: string, number: number) => `${task}-e${number}`;

export function taskOfEscalation(id: string): string | undefined {
  return taskIdSchema.safeParse(/^(.+)-e\d+$/.exec(id)?.[1]).data;
}
