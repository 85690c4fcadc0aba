import type { Concern, TaskState } from '@opav/protocol';
import { filesContaining, type Mirror } from '@opav/repo';
import { isTestPath, printedSecretConcern, type Redactor, type Secret } from '@opav/rules';

/** Each is looked for in the base. All are blanked, however many there are. */
const MOST_KEPT = 100;

/** Blanks the secrets in what a task's checks print, and remembers them until a human can be told. */
export class PrintedSecrets {
  readonly #redactor: Redactor;
  readonly #seen = new Map<string, { secret: Secret; command: string; line: string }>();
  readonly #onCandidate = new Set<string>();

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  blank(command: string, printed: string, isCandidate: boolean): string {
    const { text, found } = this.#redactor.redact(printed);
    for (const { id } of isCandidate ? found : []) this.#onCandidate.add(`secret:${id}`);
    for (const secret of found.filter(({ id }) => !this.#seen.has(id)).slice(0, MOST_KEPT - this.#seen.size)) {
      const line = text.split('\n').find((each) => each.includes(`[redacted: ${secret.kind}]`)) ?? '';
      this.#seen.set(secret.id, { secret, command: this.#redactor.redact(command).text, line });
    }
    return text;
  }

  /** What a human has yet to hear of. A denial settles nothing for as long as the candidate goes on printing that secret. */
  concern(state: TaskState, mirror: Mirror, base: string): Promise<Concern | undefined> {
    const settled = state.settled.filter(
      ({ decision, raised }) => decision === 'approve' || !raised.covers.some((key) => this.#onCandidate.has(key)),
    );
    const seen = [...this.#seen.values()];
    return printedSecretConcern({
      state: { ...state, settled },
      command: [...new Set(seen.map(({ command }) => command))].join('\n'),
      output: { text: seen.map(({ line }) => line).join('\n'), secrets: seen.map(({ secret }) => secret) },
      isFixture: async (value) => (await filesContaining(mirror, base, value)).some(isTestPath),
    });
  }
}
