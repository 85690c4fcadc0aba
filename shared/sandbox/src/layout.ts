/** The project's root in every sandbox, and where each command starts. It is empty at first. */
export const ROOT = '/workspace';
export const HOME = '/home/opav';
/** The name of the folder in the root that is the model's `$TMPDIR`. It holds a `.gitignore` that hides it from git. */
export const SCRATCH_NAME = '.opav-tmp';
export const SCRATCH = `${ROOT}/${SCRATCH_NAME}`;
/** The loopback port on which a sandbox finds its gate. It is one that no common server wants. */
export const PROXY_PORT = 30_128;
/** A small heap that shrinks when idle, and one helper thread, keep the runner's memory low, and so its forks quick. */
export const RUNNER_FLAGS = ['--max-semi-space-size=1', '--memory-reducer', '--v8-pool-size=1'];
/** What the runner sends to a container's first process when it leaves, so that a forgotten container stops. */
export const FAREWELL = 'SIGUSR2';
