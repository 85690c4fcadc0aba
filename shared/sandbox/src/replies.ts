import * as z from 'zod';
import { FIRST_RUNNER_LANE, MAX_LISTED, type Operation, type Output } from './messages.ts';

/** The runner shares a sandbox with the model's code, so nothing that it says is taken on trust. */
export const fromRunnerSchema = z.union([
  z.object({ request: z.int(), output: z.unknown().optional(), error: z.string().optional() }),
  z.object({
    connection: z
      .int()
      .min(FIRST_RUNNER_LANE)
      .max(2 ** 32 - 1),
    port: z.int(),
  }),
]);

const processes = z
  .array(z.object({ pid: z.int(), commandId: z.number(), ageSeconds: z.number(), command: z.string() }))
  .max(MAX_LISTED);
const changes = z.union([z.array(z.string()), z.literal('unknown')]);
const realPath = z.string();
const owner = { uid: z.int(), gid: z.int() };

export const outputSchemas: { [Op in Operation]: z.ZodType<Output<Op>> } = {
  setup: z.object({ env: z.record(z.string(), z.string()) }),
  run: z.object({
    exitCode: z.int(),
    durationMs: z.number(),
    killedAtLimit: z.boolean(),
    snapshot: processes,
    outOfMemory: z.boolean(),
    exceeded: z.object({ resource: z.enum(['processes', 'diskMb']), limit: z.number() }).nullable(),
    droppedBytes: z.number(),
    processes,
    changes,
  }),
  processes,
  stop: z.object({ gone: z.boolean() }),
  readFile: z.discriminatedUnion('kind', [
    z.object({ realPath, kind: z.literal('file'), base64: z.string() }),
    z.object({ realPath, kind: z.literal('too_large'), size: z.number() }),
    z.object({ realPath, kind: z.enum(['missing', 'directory']) }),
    z.object({ realPath, kind: z.literal('unreadable'), reason: z.string() }),
  ]),
  writeFiles: z.object({ refused: z.string().nullable(), changes }),
  realPaths: z.array(z.string()),
  survey: z.array(
    z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('missing') }),
      z.object({ kind: z.literal('unreadable') }),
      z.object({ kind: z.literal('directory'), names: z.array(z.string()), ...owner }),
      z.object({ kind: z.literal('symlink'), target: z.string() }),
      z.object({ kind: z.literal('file'), mode: z.int(), size: z.number(), blob: z.string().nullable(), ...owner }),
    ]),
  ),
  trackChanges: z.void(),
  dial: z.void(),
  ping: z.void(),
};
