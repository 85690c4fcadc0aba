import * as z from 'zod';
import { describeIssues, OpavError } from './errors.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Reads the variables that `shape` names. An empty variable counts as unset. */
export function readSettings<Shape extends z.ZodRawShape>(shape: Shape, env: Environment) {
  const given = Object.keys(shape).map((name) => [name, env[name]?.trim() || undefined]);
  const parsed = z.object(shape).safeParse(Object.fromEntries(given), { jitless: true });
  if (!parsed.success) throw new OpavError(`Bad setting ${describeIssues(parsed.error)}`);
  return parsed.data;
}
