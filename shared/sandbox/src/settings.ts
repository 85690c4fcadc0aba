import { isAbsolute } from 'node:path';
import { type Environment, readSettings } from '@opav/protocol';
import * as z from 'zod';
import { parseEntry } from './gate/addresses.ts';

const domain = z.string().refine(parseEntry, { error: ({ input }) => `"${input}" must be host, *.host or host:port` });

/** It has Node, Python, git and a C compiler. */
export const DEFAULT_IMAGE = 'node:26';

/** The fields of a pod's spec that say where it runs. Any other could undo the sandbox. */
const podFields = z
  .string()
  .transform((text, context) => {
    try {
      return JSON.parse(text) as unknown;
    } catch {
      context.addIssue('must be JSON');
      return z.NEVER;
    }
  })
  .pipe(
    z
      .strictObject({
        nodeSelector: z.record(z.string(), z.string()),
        tolerations: z.array(z.looseObject({})),
        affinity: z.looseObject({}),
        imagePullSecrets: z.array(z.strictObject({ name: z.string() })),
        priorityClassName: z.string(),
      })
      .partial(),
  );

const sandboxSettings = {
  OPAV_SANDBOX: z.enum(['bubblewrap', 'docker', 'kubernetes']).optional(),
  OPAV_SANDBOX_IMAGE: z.string().default(DEFAULT_IMAGE),
  OPAV_RUNNER_IMAGE: z.string().optional(),
  OPAV_SANDBOX_START_SECONDS: z.coerce.number().positive().default(300),
  OPAV_SANDBOX_NAMESPACE: z.string().default('opav-sandboxes'),
  OPAV_SANDBOX_RUNTIME_CLASS: z.string().optional(),
  OPAV_SANDBOX_POD: podFields.optional(),
  OPAV_SANDBOX_CANARY: z
    .string()
    .refine((text) => parseEntry(text)?.port, 'must be host:port')
    .optional(),
  OPAV_BROWSER_IMAGE: z.string().optional(),
  OPAV_SANDBOX_DIR: z.string().refine(isAbsolute, 'must be an absolute path').optional(),
  OPAV_BWRAP: z.string().optional(),
  OPAV_DOMAINS: z
    .string()
    .default('')
    .transform((list) => list.split(/[\s,]+/).filter(Boolean))
    .pipe(z.array(domain)),
};

export const sandboxSettingsOf = (env: Environment) => readSettings(sandboxSettings, env);
export type SandboxSettings = ReturnType<typeof sandboxSettingsOf>;
