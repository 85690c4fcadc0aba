import {
  type Check,
  commandOf,
  dependencyKey,
  lacksDependencies,
  type ResolvedChecks,
  resolveChecks,
} from '@opav/checks';
import { submission } from '@opav/protocol';
import { readTree, restoreObjects } from '@opav/repo';
import type { Job, Subject } from './job.ts';
import type { BaseRun } from './judge/baseline.ts';
import type { Run, SetupFailure } from './judge/evidence.ts';
import { Bench } from './run/bench.ts';

/** Another build may start a runner, or read its report, in another way. */
declare const OPAV_BUILD: string;

export interface Wanted {
  test: Check[];
  lint: Check[];
}

interface BaseCheck {
  kind: keyof Wanted;
  check: Check;
}

export interface BaseResults {
  setup: SetupFailure | undefined;
  /** By `nameOf`. A check that could not be reached has none. */
  runs: Map<string, Run>;
}

export const nameOf = (kind: keyof Wanted, check: Check) => `${kind}: ${commandOf(check)}`;

const listed = (wanted: Wanted): BaseCheck[] =>
  (['test', 'lint'] as const).flatMap((kind) => wanted[kind].map((check) => ({ kind, check })));

/** The checks that a commit calls for. */
export async function checksAt(job: Job, commit: string): Promise<ResolvedChecks> {
  return resolveChecks(submission(job.state).task.checks, await readTree(job.mirror, commit));
}

/** The commit that a task's work is judged against, and what its checks show there. Each check runs once. */
export class Base {
  readonly subject: Subject;
  readonly #job: Job;
  readonly #results: BaseResults = { setup: undefined, runs: new Map() };
  #busy: Promise<unknown> = Promise.resolve();

  constructor(job: Job, subject: Subject) {
    this.#job = job;
    this.subject = subject;
  }

  static async at(job: Job, commit: string): Promise<Base> {
    await restoreObjects(job.mirror, { commits: [commit], packs: [] }, job.blobs);
    const [checks, { entries }] = await Promise.all([checksAt(job, commit), readTree(job.mirror, commit)]);
    const key = dependencyKey(job.environment, job.state, { commit, entries, checks });
    const dependencies = key && { key, exact: !checks.setsUpEachTree };
    return new Base(job, { side: 'base', root: commit, commit, checks, dependencies });
  }

  results(wanted: Wanted): Promise<BaseResults> {
    const gathered = this.#busy.then(() => this.#gather(wanted));
    this.#busy = gathered.catch(() => {});
    return gathered;
  }

  /** The results of the checks that run whatever the change may be. */
  async unconditionalRuns(): Promise<BaseRun[]> {
    const always = (kind: keyof Wanted) => this.subject.checks[kind].filter(({ paths }) => !paths);
    const wanted = { test: always('test'), lint: always('lint') };
    const { setup, runs } = await this.results(wanted);
    if (setup) return [{ kind: 'setup', ...setup }];
    return listed(wanted).flatMap(({ kind, check }) => {
      const run = runs.get(nameOf(kind, check));
      return run ? [{ kind, check, run }] : [];
    });
  }

  async #gather(wanted: Wanted): Promise<BaseResults> {
    const { runs } = this.#results;
    const missing: BaseCheck[] = [];
    const { dependencies } = this.subject;
    // Only a run of the base's checks brings an archive back that the cache has dropped.
    const recalls = !(dependencies && (await lacksDependencies(this.#job.cache, dependencies.key)));
    for (const { kind, check } of listed(wanted)) {
      const name = nameOf(kind, check);
      const run = runs.get(name) ?? (recalls ? await this.#recall(name) : undefined);
      if (run) runs.set(name, run);
      else missing.push({ kind, check });
    }
    if (missing.length > 0 && !this.#results.setup) await this.#job.inSlot('baseline', () => this.#run(missing));
    return this.#results;
  }

  async #run(checks: BaseCheck[]): Promise<void> {
    using bench = new Bench(this.#job, this.subject, await this.#job.openSandbox());
    this.#results.setup = await bench.setUp();
    if (this.#results.setup) return;
    const { printed, state, mirror } = this.#job;
    const uncached = (error: unknown) => this.#job.warn('could not write to the cache', error);
    for (const { kind, check } of checks) {
      const run = kind === 'test' ? await bench.test(kind, check) : await bench.lint(check);
      this.#results.runs.set(nameOf(kind, check), run);
      // A result that is recalled prints nothing, so a secret in it would never be told of in the next task.
      const untold = await printed.concern({ ...state, settled: [] }, mirror, this.subject.commit);
      if (!run.cutShort && !untold) await this.#remember(nameOf(kind, check), run).catch(uncached);
    }
    await bench.keepDependencies().catch(uncached);
  }

  #key(name: string) {
    const { commit, checks } = this.subject;
    return ['result', OPAV_BUILD, this.#job.environment, commit, checks.setup, checks.services, name];
  }

  async #recall(name: string): Promise<Run | undefined> {
    await using file = await this.#job.cache.open(this.#key(name));
    return await file
      ?.readFile('utf8')
      .then(JSON.parse)
      .catch(() => undefined);
  }

  #remember(name: string, run: Run): Promise<void> {
    return this.#job.cache.store(this.#key(name), (file) => file.writeFile(JSON.stringify(run)).then(() => true));
  }
}
