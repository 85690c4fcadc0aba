import { digest, type Environment, secondsLeft, submission, type TaskState } from '@opav/protocol';
import type { Driver, Role } from './driver.ts';
import { type Opening, openSandbox } from './open-sandbox.ts';
import { registriesOf } from './registries/registries.ts';
import type { Sandbox } from './sandbox.ts';
import { sandboxSettingsOf } from './settings.ts';
import { taskDomains, taskSecrets } from './task-access.ts';

/** The watchdog gets this long to pause a task at its limit in good order, before the sandbox simply goes. */
const DEADLINE_GRACE_MS = 500;

/** A service's way to the backend that its settings name. */
export interface Sandboxes {
  readonly driver: Driver;
  /** Names the backend in one token of a subject, for `watchdogAlive`. */
  readonly scope: string;
  /** Opens an empty sandbox with the task's limits, image, secrets and allowlist, approved hosts included. */
  open(state: TaskState, role: Exclude<Role, 'browser'>, signal?: AbortSignal): Promise<Sandbox>;
  /** Opens the browser's sandbox: the same allowlist, no secrets, and the loopback of `work` for its own. */
  openBeside(work: Sandbox, state: TaskState, signal?: AbortSignal): Promise<Sandbox>;
  /** Brings a sandbox that was kept through a pause up to date: its deadline, and the hosts approved since. */
  resume(sandbox: Sandbox, state: TaskState): Promise<void>;
  /** Destroys what an earlier holder of the task has left. */
  destroyAll(task: string, role: Role): Promise<void>;
}

export async function chooseDriver(env: Environment): Promise<Driver> {
  const name = sandboxSettingsOf(env).OPAV_SANDBOX ?? (process.platform === 'linux' ? 'bubblewrap' : 'docker');
  switch (name) {
    case 'bubblewrap':
      return (await import('./bubblewrap/driver.ts')).bubblewrapDriver(env);
    case 'docker':
      return (await import('./docker/driver.ts')).dockerDriver(env);
    case 'kubernetes':
      return (await import('./kubernetes/driver.ts')).kubernetesDriver(env);
  }
}

export async function gateRules(env: Environment, operator: string[], task: string[]): Promise<Opening['rules']> {
  const registries = registriesOf(env);
  const { hosts } = await registries.settings();
  return {
    operator: [...sandboxSettingsOf(env).OPAV_DOMAINS, ...operator, ...hosts],
    task,
    isRegistry: registries.includes,
  };
}

const deadlineOf = (state: TaskState) => Date.now() + secondsLeft(state, Date.now()) * 1000 + DEADLINE_GRACE_MS;

export async function connectSandboxes(env: Environment, installation: string): Promise<Sandboxes> {
  const driver = await chooseDriver(env);
  return {
    driver,
    scope: digest(await driver.scope()),
    async open(state, role, signal) {
      const { limits, domains, image, resources } = submission(state).terms;
      const secrets = taskSecrets(state, env);
      const rules = await gateRules(env, domains, taskDomains(state));
      const { processSeconds } = limits;
      const labels = { installation, task: state.id, role, processSeconds, deadline: deadlineOf(state) };
      return openSandbox(driver, { labels, image, resources, secrets, rules }, env, signal);
    },
    async openBeside(work, state, signal) {
      const { limits, domains, image, resources } = submission(state).terms;
      const rules = { ...(await gateRules(env, domains, taskDomains(state))), beside: work.dial };
      // Chromium is opav's own process and serves the whole task. Each of its operations has a bound of its own.
      const time = { processSeconds: limits.taskSeconds, deadline: deadlineOf(state) };
      const labels = { installation, task: state.id, role: 'browser' as const, ...time };
      const opening = {
        labels,
        image: sandboxSettingsOf(env).OPAV_BROWSER_IMAGE ?? image,
        resources,
        secrets: {},
        rules,
      };
      return openSandbox(driver, opening, env, signal);
    },
    async resume(sandbox, state) {
      sandbox.allow(taskDomains(state));
      await sandbox.setDeadline(deadlineOf(state));
    },
    async destroyAll(task, role) {
      const left = (await driver.list(installation)).filter(
        ({ labels }) => labels.task === task && labels.role === role,
      );
      await Promise.all(left.map(({ id }) => driver.destroy(id)));
    },
  };
}
