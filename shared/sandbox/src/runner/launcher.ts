import { type ChildProcess, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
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
 *
 * At first, and again if that line is not empty, it makes a pipe for input, and says so with an empty line. With a FIFO
 * in its place, opening `/dev/stdin` after the input has ended would block.
 */
const LOOP = [
  `echo 1000 >/proc/self/oom_score_adj; ${stampCommand('$1')}; opav=input; while :; do`,
  '[ -z "$opav" ] || { exec < <(:) || exit; echo >&3; };',
  `set -m; (set +m --; read -N1 -u6 opav && ${SHELL_STUB}) >/proc/self/fd/4 2>/proc/self/fd/5 4>&- 5>&- 7>&- &`,
  'set +m; echo >&7; wait $! || { echo $? >&3; exit; }; echo 0 >&3; read -ru3 opav || exit; done',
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
  readonly stdout: Output;
  readonly stderr: Output;
  readonly stamp: number;
  readonly process: ChildProcess;
  isOpen = true;
  readonly #control: Socket;
  #inputPipe = Promise.withResolvers<void>();
  #input: Socket | undefined;
  #shell: PromiseWithResolvers<number> | undefined;

  constructor(env: Record<string, string>, stamp: number) {
    this.stamp = stamp;
    const [stdout, stderr, go] = [openPipe('writes'), openPipe('writes'), openPipe('reads')];
    this.process = spawn(BASH, ['-c', LOOP, 'bash', `${stamp}`], {
      cwd: '/',
      env,
      stdio: ['ignore', 'ignore', 'ignore', 'pipe', stdout.theirs, stderr.theirs, go.theirs, go.ours],
      detached: true,
    });
    for (const descriptor of [stdout.theirs, stderr.theirs, go.theirs, go.ours]) fs.closeSync(descriptor);
    [this.stdout, this.stderr] = [new Output(stdout.ours), new Output(stderr.ours)];
    this.#control = (this.process.stdio[3] as Socket).on('error', () => {});
    this.#control.on('data', (lines) => {
      this.#inputPipe.resolve();
      if (`${lines}`.trim()) this.#ended(Number(`${lines}`));
    });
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
  run(prelude: string, script: string, input?: Readable): Promise<number> {
    this.#shell = Promise.withResolvers();
    const whole = forShell(`exec 3>&- 6<&-; ${prelude}; eval -- ${shellQuote(script)}`);
    const send = () => this.#control.write(COULD_TELL.test(script) ? BECOME_BASH + whole : whole);
    if (input) this.#connect(input).then(send, () => this.kill());
    else send();
    return this.#shell.promise;
  }

  /** Has the next shell started. The last must have left no process. */
  again(): void {
    this.#control.write(this.#input ? 'input\n' : '\n');
    if (!this.#input) return;
    this.#input.destroy();
    [this.#input, this.#inputPipe] = [undefined, Promise.withResolvers()];
  }

  /** The launcher then exits, and so does a shell that is still waiting. */
  close(): void {
    this.isOpen = false;
    this.#input?.destroy();
    this.#control.destroy();
  }

  /** Its shell, if it has started one, lives on. */
  kill(): void {
    this.process.kill('SIGKILL');
    this.close();
  }

  /** It fails only if the launcher has died. */
  async #connect(input: Readable): Promise<void> {
    await this.#inputPipe.promise;
    if (!this.isOpen) return;
    const fd = fs.openSync(`/proc/${this.process.pid}/fd/0`, fs.constants.O_WRONLY | fs.constants.O_NONBLOCK);
    this.#input = new Socket({ fd, readable: false, writable: true }).on('error', () => {});
    input.pipe(this.#input).once('close', () => input.resume());
  }

  #ended(status: number): void {
    if (!this.#shell || status !== 0) this.close();
    this.#shell?.resolve(status);
    this.#shell = undefined;
  }
}
