import { type Environment, readSettings } from '@opav/protocol';
import * as z from 'zod';

const shape = {
  OPAV_EXECUTOR_SLOTS: z.coerce.number().int().positive().default(16),
  OPAV_BRANCH_PREFIX: z
    .string()
    .regex(/^[A-Za-z\d][\w-]*(\/[\w-]+)*\/?$/, 'must be letters, digits, - and _, in parts divided by /')
    .default('devin/'),
  OPAV_SEARCH_URL: z
    .string()
    .regex(/^https?:\/\/[^/]+\/.*%s/, 'must be an http(s) URL with %s for the query')
    .optional(),
  OPAV_KEEP_SANDBOX_SECONDS: z.coerce.number().nonnegative().max(86_400).default(300),
};

export interface Settings {
  /** How many tasks this replica runs at once. The rest wait in the queue. */
  slots: number;
  /** It ends in `/`, `_` or `-`. */
  branchPrefix: string;
  /** How long a paused task keeps its sandbox, so that a quick decision needs no new set-up. */
  keepSandboxMs: number;
  searchUrl: string | undefined;
}

export function executorSettings(env: Environment): Settings {
  const given = readSettings(shape, env);
  return {
    slots: given.OPAV_EXECUTOR_SLOTS,
    branchPrefix: given.OPAV_BRANCH_PREFIX.replace(/[^/_-]$/, '$&/'),
    keepSandboxMs: given.OPAV_KEEP_SANDBOX_SECONDS * 1000,
    searchUrl: given.OPAV_SEARCH_URL,
  };
}
