import { DOMAIN_KEY, type Environment, OpavError, submission, type TaskState } from '@opav/protocol';
import { sandboxSettingsOf } from './settings.ts';

/** The hosts that the task has named or a human has approved. Unlike the operator's, they must be public. */
export function taskDomains(state: TaskState): string[] {
  const approved = state.settled
    .filter(({ decision }) => decision === 'approve')
    .flatMap(({ raised }) => raised.covers.filter((key) => key.startsWith(DOMAIN_KEY)))
    .map((key) => key.slice(DOMAIN_KEY.length));
  return [...(submission(state).task.domains ?? []), ...approved];
}

/** The hosts that the operator has named, in the settings or in the task's policy entry. They may be private. */
export function operatorDomains(state: TaskState, env: Environment): string[] {
  return [...submission(state).terms.domains, ...sandboxSettingsOf(env).OPAV_DOMAINS];
}

/** The values of the secrets that the task asks for, by name. */
export function taskSecrets(state: TaskState, env: Environment): Record<string, string> {
  const entries = (submission(state).task.secrets ?? []).map((name) => {
    const value = env[`OPAV_SECRET_${name}`];
    if (value) return [name, value];
    throw new OpavError(`The task asks for the secret ${name}: set OPAV_SECRET_${name} for the executor and verifier`);
  });
  return Object.fromEntries(entries);
}
