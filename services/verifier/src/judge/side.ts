import type { TestCase } from '@opav/checks';
import type { Run } from './evidence.ts';

type Status = TestCase['status'] | 'absent' | 'unstable';

const agreed = (statuses: Status[]): Status => (new Set(statuses).size > 1 ? 'unstable' : (statuses[0] ?? 'absent'));

/** What all the finished runs of a command on one tree agree on. */
export class Side {
  readonly first: Run | undefined;
  readonly cases: readonly TestCase[];
  readonly exit: Status;
  /** The command failed, and no test is to blame. */
  readonly crashed: boolean;
  /** An uncaught error ended a runner, each time. */
  readonly threw: boolean;
  readonly #statuses: Map<string, Status>[];
  readonly #unloaded: Set<string | undefined>;

  constructor(all: readonly Run[]) {
    const runs = all.filter((run) => !run.cutShort);
    this.#statuses = runs.map(({ cases = [] }) => new Map(cases.map(({ id, status }) => [id, status])));
    this.first = runs[0];
    this.cases = this.first?.cases ?? [];
    this.exit = agreed(runs.map(({ exitCode }) => (exitCode === 0 ? 'passed' : 'failed')));
    this.crashed =
      this.exit === 'failed' && !runs.some(({ cases }) => cases?.some(({ status }) => status === 'failed'));
    this.threw = runs.length > 0 && runs.every(({ threw }) => threw);
    const broken = this.cases.filter((test) => test.broken && this.of(test) === 'failed');
    this.#unloaded = new Set(broken.map(({ file }) => file));
  }

  of({ id }: TestCase): Status {
    return agreed(this.#statuses.map((statuses) => statuses.get(id) ?? 'absent'));
  }

  /** Whether a test that this side lacks may be there after all, in code that did not load. */
  hides(test: TestCase): boolean {
    return this.of(test) === 'absent' && (this.#unloaded.has(test.file) || (this.crashed && this.cases.length === 0));
  }
}
