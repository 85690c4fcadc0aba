import { randomUUID } from 'node:crypto';
import { type Environment, OpavError } from '@opav/protocol';
import { type Opening, openSandbox } from './open-sandbox.ts';
import type { Sandbox } from './sandbox.ts';
import { chooseDriver, gateRules } from './sandboxes.ts';

const TRIAL_MS = 600_000;

export interface Trial extends Partial<Pick<Opening, 'secrets' | 'resources' | 'image'>> {
  env?: Environment;
  labels?: Partial<Opening['labels']>;
  /** As a task would name them. */
  domains?: string[];
  /** The sandbox whose loopback stands for this one's. */
  beside?: Sandbox;
}

/** A sandbox that belongs to no task, for `opav doctor` and for tests. */
export async function openTrialSandbox({ env = process.env, domains = [], ...trial }: Trial = {}): Promise<Sandbox> {
  const labels = {
    ...{ installation: randomUUID(), task: 'trial', role: 'work' as const },
    ...{ processSeconds: 300, deadline: Date.now() + TRIAL_MS, ...trial.labels },
  };
  const rules = { ...(await gateRules(env, [], domains)), beside: trial.beside?.dial };
  return openSandbox(await chooseDriver(env), { secrets: {}, ...trial, labels, rules }, env);
}

/** Runs a command in a trial sandbox, and throws an `OpavError` with the remedy if that fails. */
export async function checkSandbox(env: Environment): Promise<void> {
  await (await chooseDriver(env)).scope();
  await using sandbox = await openTrialSandbox({ env });
  const { exitCode, stdout } = await sandbox.capture('git --version', { mergeOutput: true });
  if (exitCode !== 0) throw new OpavError(`git does not run in the sandbox (${`${stdout}`.trim()}): install it`);
}
