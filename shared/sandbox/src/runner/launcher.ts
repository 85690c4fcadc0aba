import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { shellQuote } from '@opav/protocol';
import { findProgram } from '../find-program.ts';
import { stampCommand } from '../process-table.ts';
import { forShell, SHELL_STUB } from '../shell-stub.ts';
import { Output } from './output.ts';
import { openPipe } from './pipes.ts';

/** Found once, since each shell would search a long PATH twice. */
const BASH = findProgram('bash', process.env) ?? 'bash';

/**
 * Starts a shell, writes its exit status to descriptor 3, and starts another if a line comes from there. It never goes
 * on after a failure, since that shell may have been killed with half of its script unread. When memory runs out, the
 * kernel is to take these and leave the runner. Job control gives each shell a process group of its own, and is off
 * during the wait, which would otherwise end when a shell is merely stopped. So a shell holds back until a byte on
 * descriptor 6 says that it is off. (The kernel hangs up a group that is left behind with a stopped member.) The output
 * pipes are opened anew each time, since a command may have made them non-blocking.
 */
const LOOP = [
  `echo 1000 >/proc/self/oom_score_adj; ${stampCommand('$1')}; while :; do`,
  `set -m; (set +m --; read -N1 -u6 opav && ${SHELL_STUB}) >/proc/self/fd/4 2>/proc/self/fd/5 4>&- 5>&- 7>&- &`,
  'set +m; echo >&7; wait $! || { echo $? >&3; exit; }; echo 0 >&3; read -ru3 || exit; done',
].join(' ');

/**
 * A shell is a mere fork of the launcher, at a fifth of the cost of a new bash. The two differ in `$$` and its kin, in
 * `kill %1`, and in whether the next line runs after a bad expansion. So unless a script is one line without
 * expansions, jobs or text from elsewhere, its shell first becomes a new bash.
 */
const COULD_TELL = /[$\n]|(?<![&>])&(?![&>])|\b(?:source|eval|coproc)\b|(?<![\w./])\.\s/;
const BECOME_BASH = forShell(`SHLVL=0 exec "$BASH" -c '${SHELL_STUB}' bash`);

/**
 * A small bash that starts fresh shells, one at a time and on the same pipes, for much less than a fork of Node costs.
 * It has no terminal, and is stamped ahead, so that it falls due after every command that it has started. Scripts
 * come over a socket, which unlike a pipe no command can open through `/proc` to run one under that stamp.
 */
export class Launcher {
  readonly input: Socket;
  readonly stdout: Output;
  readonly stderr: Output;
  readonly stamp: number;
  readonly process: ChildProcess;
  isOpen = true;
  readonly #control: Socket;
  #shell: PromiseWithResolvers<number> | undefined;

  constructor(env: Record<string, string>, stamp: number) {
    this.stamp = stamp;
    const [input, stdout, stderr] = [openPipe('reads'), openPipe('writes'), openPipe('writes')];
    const go = openPipe('reads');
    this.process = spawn(BASH, ['-c', LOOP, 'bash', `${stamp}`], {
      cwd: '/',
      env,
      stdio: [input.theirs, 'ignore', 'ignore', 'pipe', stdout.theirs, stderr.theirs, go.theirs, go.ours],
      detached: true,
    });
    for (const { theirs } of [input, stdout, stderr, go]) closeSync(theirs);
    closeSync(go.ours);
    this.input = new Socket({ fd: input.ours, readable: false, writable: true }).on('error', () => {});
    [this.stdout, this.stderr] = [new Output(stdout.ours), new Output(stderr.ours)];
    this.#control = (this.process.stdio[3] as Socket).on('error', () => {});
    this.#control.on('data', (line) => this.#ended(Number.parseInt(`${line}`, 10)));
    this.process.on('error', (error) => {
      this.#shell?.reject(error);
      this.close();
    });
    this.process.on('exit', (code, signal) => {
      this.#ended(code || 128 + constants.signals[signal ?? 'SIGKILL']);
      this.close();
    });
  }

  /** Gives the waiting shell a script and what must come before it, and resolves to its exit status. */
  run(prelude: string, script: string): Promise<number> {
    this.#shell = Promise.withResolvers();
    const whole = forShell(`exec 3>&- 6<&-; ${prelude}; eval -- ${shellQuote(script)}`);
    this.#control.write(COULD_TELL.test(script) ? BECOME_BASH + whole : whole);
    return this.#shell.promise;
  }

  /** Has the next shell started. The last must have left no process and no unread input. */
  again(): void {
    this.#control.write('\n');
  }

  /** The launcher then exits, and so does a shell that is still waiting. */
  close(): void {
    this.isOpen = false;
    this.input.destroy();
    this.#control.destroy();
  }

  /** Its shell, if it has started one, lives on. */
  kill(): void {
    this.process.kill('SIGKILL');
    this.close();
  }

  #ended(status: number): void {
    if (!this.#shell || status !== 0) this.close();
    this.#shell?.resolve(status);
    this.#shell = undefined;
  }
}
