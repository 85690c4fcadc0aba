import { STAMP_LEAD_MS, uptime } from '../process-table.ts';
import { Launcher } from './launcher.ts';

/** Most replies of a model come sooner. */
const KEEP_MS = 60_000;
/** A launcher takes no command this close to its own stamp. It is longer than the runner's backstop. */
const MARGIN_MS = 5000;

/** Keeps a shell ready for the next command, which takes its start off their path. */
export class Launchers {
  readonly #env: Record<string, string>;
  readonly #living = new Set<number | undefined>();
  #spare: { launcher: Launcher; expiry: NodeJS.Timeout } | undefined;
  #lastStamp = 0;

  constructor(env: Record<string, string>) {
    this.#env = env;
  }

  has(pid: number): boolean {
    return this.#living.has(pid);
  }

  /** A launcher whose shell can take a command with this stamp. */
  take(stamp: number): Launcher {
    const spare = this.#release();
    if (spare && serves(spare, stamp)) return spare;
    spare?.close();
    return this.#start();
  }

  /** Gets a shell ready, from the last command's launcher if that can go on. */
  prepare(last?: Launcher): void {
    const reused = last && !this.#spare && serves(last, uptime() + KEEP_MS) ? last : undefined;
    if (reused) reused.again();
    else last?.close();
    try {
      this.#spare ??= {
        launcher: reused ?? this.#start(),
        expiry: setTimeout(() => this.dismiss(), KEEP_MS),
      };
    } catch {
      // The next command starts its own, and reports the fault if it lasts.
    }
  }

  /** Lets the waiting shell go. */
  dismiss(): void {
    this.#release()?.close();
  }

  #start(): Launcher {
    this.#lastStamp = Math.max(this.#lastStamp + 1, uptime() + STAMP_LEAD_MS);
    const launcher = new Launcher(this.#env, this.#lastStamp);
    const { pid } = launcher.process;
    this.#living.add(pid);
    launcher.process.once('exit', () => this.#living.delete(pid));
    return launcher;
  }

  #release(): Launcher | undefined {
    const spare = this.#spare;
    this.#spare = undefined;
    clearTimeout(spare?.expiry);
    return spare?.launcher;
  }
}

const serves = (launcher: Launcher, stamp: number) => launcher.isOpen && stamp + MARGIN_MS <= launcher.stamp;
