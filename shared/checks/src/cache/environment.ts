import { type Environment, submission, type TaskState } from '@opav/protocol';
import { sandboxSettingsOf, taskDomains, taskSecrets } from '@opav/sandbox';

/** What sets one task's sandboxes apart from another's, as a part of a key: repository, image, secrets and hosts. */
export function environmentOf(state: TaskState, env: Environment, repository: string): unknown {
  const { terms } = submission(state);
  // With bubblewrap, the toolchains are those on the PATH, and opav's own Node if that has none.
  const image = [terms.image ?? sandboxSettingsOf(env).OPAV_SANDBOX_IMAGE, env.OPAV_SANDBOX, env.PATH, process.version];
  return [repository, image, taskSecrets(state, env), [taskDomains(state), terms.domains, env.OPAV_DOMAINS]];
}
