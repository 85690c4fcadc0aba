import { stripVTControlCharacters } from 'node:util';
import {
  type Check,
  commandOf,
  noteWhetherComplete,
  probesIn,
  readCases,
  readFindings,
  readPrintedCases,
  restoreDependencies,
  runnerThrew,
  saveDependencies,
  type TestCase,
} from '@opav/checks';
import { type CheckRun, submission } from '@opav/protocol';
import { checkOut, readTree } from '@opav/repo';
import { clip } from '@opav/rules';
import { type CommandOptions, type CommandResult, ROOT, type Sandbox } from '@opav/sandbox';
import type { Job, Subject } from '../job.ts';
import { hasFailed, type Run, type SetupFailure } from '../judge/evidence.ts';
import { startServices } from './services.ts';

const probes = probesIn('/tmp/.opav', ROOT);
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
const MAX_REPORT_BYTES = 128 * 2 ** 20;
const KEPT_CHARS = 6000;

/** A fresh sandbox that holds one tree, and runs checks on it. */
export class Bench implements Disposable {
  /** Hosts that the gate refused. */
  readonly blocked = new Set<string>();
  /** A line for each submodule or LFS content that the checkout lacks. */
  readonly missing: string[] = [];
  readonly commands: CheckRun[] = [];
  readonly #job: Job;
  readonly #subject: Subject;
  readonly #sandbox: Sandbox;
  #restored = false;

  constructor(job: Job, subject: Subject, sandbox: Sandbox) {
    this.#job = job;
    this.#subject = subject;
    this.#sandbox = sandbox;
  }

  /** Checks the tree out and installs its dependencies. */
  async setUp(): Promise<SetupFailure | undefined> {
    const { root, commit, checks, dependencies } = this.#subject;
    // Opened before the checkout, so that every source is newer than what was compiled into it.
    await using archive = dependencies && (await this.#job.cache.open(dependencies.key));
    const [missing] = await Promise.all([
      checkOut(this.#job.mirror, this.#sandbox, { base: root, head: commit }),
      this.capture(probes.install),
    ]);
    this.missing.push(...missing);
    this.#restored = Boolean(archive);
    if (archive && (await restoreDependencies(this.#sandbox, archive, this.#job.signal)) && dependencies?.exact) return;
    for (const check of checks.setup) {
      const { run } = await this.#run('setup', check, check.run);
      await this.#record('setup', check, run);
      if (run.exitCode !== 0) return { check, run };
    }
    if (this.#isFirstOfItsKind) await noteWhetherComplete(this.#sandbox, checks, this.#job.signal);
    return undefined;
  }

  get #isFirstOfItsKind(): boolean {
    const { side, overlaid, dependencies } = this.#subject;
    return side === 'base' && !overlaid && dependencies !== undefined && !this.#restored;
  }

  /** Keeps what the base's checks have fetched and compiled, for later sandboxes. */
  async keepDependencies(): Promise<void> {
    const { checks, dependencies } = this.#subject;
    if (this.#isFirstOfItsKind) await saveDependencies(this.#sandbox, checks, dependencies?.key, this.#job);
  }

  /** @param only Asks the runner to pass over other tests, which it may not heed. */
  async test(role: 'test' | 'proof', check: Check, only?: readonly TestCase[]): Promise<Run> {
    const { services } = this.#subject.checks;
    await this.#job.watched();
    await using running =
      services.length > 0 ? await startServices(this.#sandbox, services, this.#job.signal) : undefined;
    if (running?.failure) return { exitCode: 1, output: '', cutShort: this.#blank(check, running.failure).trim() };
    const { run, whole } = await this.#run(role, check, probes.around(check.run, only));
    return await this.#record(role, check, { ...run, ...(await this.#readReports(check, whole)) }, only && true);
  }

  async #readReports(check: Check, printed: string): Promise<Partial<Run>> {
    const collect = commandOf({ ...check, run: probes.collect });
    const reports = await this.capture(collect, { maxOutputBytes: MAX_REPORT_BYTES });
    if (reports.droppedBytes > 0) return { cutShort: `wrote over ${MAX_REPORT_BYTES / 2 ** 20} MiB of reports` };
    const reading = { root: ROOT, redact: (text: string) => this.#blank(check, text) };
    const collected = reports.stdout.toString();
    const reported = await readCases(collected, reading);
    // Anything can print "ok 1", so that counts only from a command that the model did not choose.
    const cases = reported ?? (check.source === 'model' ? undefined : await readPrintedCases(printed, reading));
    return { cases, threw: runnerThrew(collected) };
  }

  /** A linter that mends what it finds has found it all the same. Its changes are undone. */
  async lint(check: Check): Promise<Run> {
    await this.capture('git add --update');
    const { run, whole } = await this.#run('lint', check, check.run);
    const { stdout } = await this.capture('git diff --name-only -z --ignore-submodules; git checkout -q -- .');
    const { entries } = await readTree(this.#job.mirror, this.#subject.commit);
    const place = {
      root: ROOT,
      dir: check.dir,
      isFile: (path: string) => entries.has(path),
      failed: run.exitCode !== 0,
    };
    const rewritten = stdout.toString().split('\0').filter(Boolean);
    const message = 'the linter rewrites this file; run it and commit the result';
    const mended = rewritten.map((file) => ({ file, line: undefined, message, warning: false }));
    return this.#record('lint', check, { ...run, findings: [...readFindings(whole, place), ...mended] });
  }

  async capture(script: string, options: CommandOptions = {}) {
    return this.#sandbox.capture(script, { ...options, signal: this.#job.signal });
  }

  /** Removing installed packages takes seconds, which the verdict need not wait for. */
  [Symbol.dispose](): void {
    this.#job.defer(this.#sandbox.destroy().catch((error) => this.#job.warn('could not remove a sandbox', error)));
  }

  async #run(kind: CheckRun['check'], check: Check, script: string): Promise<{ run: Run; whole: string }> {
    const { signal, redact } = this.#job;
    await this.#job.watched();
    const chunks: Buffer[] = [];
    const options = {
      mergeOutput: true,
      maxOutputBytes: MAX_OUTPUT_BYTES,
      signal,
      onOutput: (chunk: Buffer) => chunks.push(chunk),
    };
    const command = this.#sandbox.start(commandOf({ ...check, run: script }), options);
    const result = await command.result;
    // Set-up may start a server that the tests use.
    if (kind !== 'setup' && result.processes.length > 0) await command.kill();
    const refused = [...new Set(result.blockedHosts.map(({ host }) => redact(host)))];
    for (const host of refused) this.blocked.add(host);
    const whole = this.#blank(check, stripVTControlCharacters(Buffer.concat(chunks).toString()));
    const { exitCode, durationMs } = result;
    const output = clip(whole, KEPT_CHARS);
    return { whole, run: { exitCode, durationMs, refused, output, cutShort: this.#whyCutShort(result) } };
  }

  #blank(check: Check, printed: string): string {
    const { side, overlaid } = this.#subject;
    return this.#job.printed.blank(commandOf(check), printed, side === 'candidate' && !overlaid);
  }

  async #record(kind: CheckRun['check'], check: Check, run: Run, partial?: true): Promise<Run> {
    const { side, overlaid } = this.#subject;
    const counted = (wanted: string) => run.cases?.filter(({ status }) => status === wanted).length ?? 0;
    const record = {
      ...{ check: kind, side, overlaid, partial },
      command: this.#job.redact(commandOf(check)),
      passed: !hasFailed(run),
      findings: run.findings?.length,
      cases: run.cases && { passed: counted('passed'), failed: counted('failed') },
      seconds: Math.round(run.durationMs ?? 0) / 1000,
    };
    this.commands.push(record);
    await this.#job.progress(record);
    return run;
  }

  #whyCutShort({ killedAtLimit, outOfMemory, exceeded }: CommandResult): string | undefined {
    const { processSeconds } = submission(this.#job.state).terms.limits;
    if (killedAtLimit)
      return `was killed at the ${processSeconds} s limit (give a long check as a list of shorter ones)`;
    if (exceeded) return `was killed for too ${exceeded.resource === 'diskMb' ? 'much disk space' : 'many processes'}`;
    return outOfMemory ? 'ran out of memory' : undefined;
  }
}
