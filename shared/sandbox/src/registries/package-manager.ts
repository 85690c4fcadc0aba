import type { Environment } from '@opav/protocol';
import * as z from 'zod';

/** What a package manager says of its registries. No part of it holds a credential. */
export const reportSchema = z.object({
  urls: z.array(z.string()),
  /** What a sandbox needs in order to use the same registries. */
  variables: z.record(z.string(), z.string()).optional(),
  homeFiles: z.record(z.string(), z.string()).optional(),
  caFiles: z.array(z.string()).optional(),
});
export type Report = z.infer<typeof reportSchema>;

/** The trusted side, as far as asking a package manager needs it. */
export interface Asking {
  /** Runs the program in `folder`, and gives what it printed, whatever its exit status. */
  run(args: string[], variables?: Record<string, string>): Promise<{ stdout: string; stderr: string }>;
  /** An empty folder, so that no project's settings count. */
  folder: string;
  /** Those of `settingsFiles` that exist. */
  settingsFiles: string[];
  /** Whether the settings mention a registry. */
  configured: boolean;
}

export interface PackageManager {
  program: string;
  settingsFiles(home: string, env: Environment, programPrefix: string): (string | undefined)[];
  variables: RegExp;
  /** Matches settings that a sandbox must know before it starts. Without any, asking waits until the gate needs it. */
  significant: RegExp;
  /** What a sandbox needs when nothing is configured. */
  homeFiles?: Record<string, string>;
  ask(asking: Asking): Promise<Report>;
}

/** An http(s) URL without its user, password and query, or nothing. */
export function bareUrl(text: unknown): string[] {
  const url = typeof text === 'string' ? URL.parse(text) : null;
  return url && /^https?:$/.test(url.protocol) ? [url.origin + url.pathname] : [];
}
