import * as z from 'zod';
import { concernSchema, decisionSchema, escalationSchema } from '../escalation.ts';
import { WORKERS } from '../subjects.ts';
import { taskSchema } from '../task.ts';
import { termsSchema } from '../terms.ts';

export const endSchema = z.enum(['succeeded', 'failed', 'cancelled', 'rejected']);

/** A task's life, from submission to its end. */
export const taskEvents = [
  z.object({
    type: z.literal('task.submitted'),
    // Logs of 0.1.0 may name a port that cannot exist.
    task: taskSchema.extend({ domains: z.array(z.string()).optional() }),
    terms: termsSchema,
    /** The repository's URL held credentials. They are kept apart, and `task.repo` lacks them. */
    hasCredentials: z.boolean().optional(),
  }),
  /** The writer now holds the task for this service. Whoever held it before can append no more. */
  z.object({ type: z.literal('task.claimed'), service: z.enum(WORKERS) }),
  /** The holder is stopping, and leaves the task to another replica. */
  z.object({ type: z.literal('task.released'), service: z.enum(WORKERS) }),
  /** A holder that took over is alive and waits for another service, so the task is not what ended those before it. */
  z.object({ type: z.literal('task.kept'), service: z.enum(WORKERS) }),
  /** The task waits for a repository or forge that does not answer, or for room for a sandbox. */
  z.object({ type: z.literal('task.delayed'), reason: z.string() }),
  z.object({ type: z.literal('task.told'), text: z.string(), by: z.string().optional() }),
  z.object({
    type: z.literal('escalation.raised'),
    escalation: escalationSchema,
    ...concernSchema.pick({ covers: true, limit: true, fatal: true }).shape,
  }),
  z.object({ type: z.literal('escalation.decided'), ...decisionSchema.shape }),
  z.object({
    type: z.literal('task.ended'),
    status: endSchema,
    reason: z.string().optional(),
    branch: z.string().optional(),
    pullRequest: z.string().optional(),
  }),
] as const;
