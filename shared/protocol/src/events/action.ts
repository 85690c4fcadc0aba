import * as z from 'zod';
import { checkpointSchema } from '../checkpoint.ts';
import { concernSchema } from '../escalation.ts';
import { traceSchema } from '../trace.ts';

const preparationSchema = z.object({
  /** The commit that the work is judged against. */
  baseCommit: z.string(),
  /** The branch that `base` named, if it named one. */
  baseBranch: z.string().optional(),
  /** A follow-up named no base and has no pull request, so it may have been made from another than `baseBranch`. */
  baseAssumed: z.boolean().optional(),
  defaultBranch: z.string().optional(),
  /** Where the work starts: the base, or the tip of the branch that a follow-up continues. */
  startCommit: z.string(),
  /** The issue on the forge, for a task whose text is only its URL. */
  issue: z.object({ number: z.int(), title: z.string() }).optional(),
  /** What the model is shown before it plans. */
  orientation: z.string(),
});
export type Preparation = z.infer<typeof preparationSchema>;

export const actionResultSchema = z.object({
  call: z.string(),
  outcome: z.enum(['ok', 'failed', 'refused', 'denied', 'interrupted']),
  /** What the model is told: bounded and redacted. */
  observation: z.string(),
  exitCode: z.int().optional(),
  /** The rule that refused the action. */
  rule: z.string().optional(),
  /** The blob of a PNG screenshot. */
  image: z.string().optional(),
  /** The URL that the browser was left on. */
  page: z.string().optional(),
  /** Present when the workspace changed. */
  checkpoint: checkpointSchema.optional(),
  /** An edit as it was applied, with its context. `file` is from the root, with links resolved. */
  edit: z
    .object({
      file: z.string(),
      blocks: z.array(z.object({ line: z.int(), search: z.string(), replace: z.string() })),
    })
    .optional(),
  /** The subjects of the commits that it made. */
  commits: z.array(z.string()).optional(),
  /** Hosts that the gate refused while it ran. */
  blockedHosts: z.array(z.string()).optional(),
  /** New files made through the shell that the model has now been asked about. */
  strays: z.array(z.string()).optional(),
  /** Nested AGENTS.md files that the observation shows. */
  guides: z.array(z.string()).optional(),
  /** What the rules remember of it. */
  trace: traceSchema.optional(),
});
export type ActionResult = z.infer<typeof actionResultSchema>;

const deliverySchema = z.object({
  branch: z.string(),
  commit: z.string(),
  files: z.array(z.object({ path: z.string(), added: z.int(), removed: z.int() })),
  /** For the report: large commits, and warnings that were printed on the way. */
  notes: z.array(z.string()).optional(),
});
export type Delivery = z.infer<typeof deliverySchema>;

/** What the executor writes. */
export const actionEvents = [
  z.object({ type: z.literal('task.prepared'), ...preparationSchema.shape }),
  /** A set-up command has run in the task's sandbox. `output` is kept only for a failure. */
  z.object({
    type: z.literal('setup.finished'),
    command: z.string(),
    passed: z.boolean(),
    seconds: z.number(),
    output: z.string().optional(),
  }),
  /** Only for an action whose effects may reach beyond the workspace, which a checkpoint cannot undo. */
  z.object({ type: z.literal('action.started'), call: z.string() }),
  /** The action has run, but a human must settle `concerns` before the model hears of it. */
  z.object({
    type: z.literal('action.held'),
    ...actionResultSchema.shape,
    concerns: z.array(concernSchema),
    /** How many decisions there had been. Only later ones settle these concerns. */
    stint: z.int(),
    /** What a denial returns the workspace to. */
    before: checkpointSchema.optional(),
    /** Its changes hold a secret, so they exist only in the sandbox of this id. */
    withheld: z.string().optional(),
    /** It has yet to do its work, so it runs again once the concerns are approved. */
    again: z.boolean().optional(),
  }),
  z.object({ type: z.literal('action.finished'), ...actionResultSchema.shape }),
  /** The work now sits on `base`, the new tip of the base branch. `conflicts` are left for the model to mend. */
  z.object({
    type: z.literal('base.moved'),
    call: z.string(),
    base: z.string(),
    checkpoint: checkpointSchema,
    conflicts: z.array(z.string()),
    /** The work that could not be committed because of them. */
    uncommitted: z.array(z.string()),
  }),
  /** From here on the task cannot be cancelled or paused. */
  z.object({ type: z.literal('delivery.started'), ...deliverySchema.shape }),
] as const;
