import { embeddingOf, type ResolvedChecks } from '@opav/checks';
import { type Kind, submission, type VerificationRequest } from '@opav/protocol';
import { loaded, permissionChanges, readChanges, readTree, restoreObjects, type Tree } from '@opav/repo';
import type { Base } from './base.ts';
import { dissect } from './diff/anatomy.ts';
import { misplacedFiles } from './diff/misplaced.ts';
import { type Gathered, gather } from './gather.ts';
import type { Job } from './job.ts';
import { decide, type Verdict } from './judge/verdict.ts';
import { waiverOf } from './judge/waiver.ts';

/** What the task's log says that bears on a verdict. */
export interface History {
  packs: readonly string[];
  planned: readonly Kind[];
  /** The structural findings of earlier verifications. */
  reported: ReadonlySet<string>;
}

const NOTHING_RUN: Gathered = {
  ...{ setup: [], syntax: [], lint: [], trials: [], obstacles: [], commands: [], testable: true },
  proofHints: ['Your commit changes nothing.'],
  unchecked: ['Nothing changed, so no command was run.'],
};

/** Stands for the base where nothing has changed, since listing a large one takes long. */
const NO_FILES: Tree = { paths: [], entries: new Map(), bytes: async () => undefined, read: async () => undefined };

/** Decides whether a commit is done, from git objects alone. */
export async function verify(
  job: Job,
  request: VerificationRequest,
  history: History,
  baseOf: () => Promise<Base>,
): Promise<Verdict> {
  const { task } = submission(job.state);
  const { mirror } = job;
  const commits = [...new Set([request.base, job.state.prepared?.startCommit ?? request.base])];
  await restoreObjects(mirror, { commits, packs: history.packs }, job.blobs);
  const { head, modes } = request.checkpoint;
  const [differences, tree] = await Promise.all([
    readChanges(mirror, request.base, head),
    head === request.base && modes.length === 0 ? NO_FILES : readTree(mirror, request.base),
  ]);
  const changes = await loaded(differences);
  const base = changes.length > 0 ? await baseOf() : undefined;
  const checks = base?.subject.checks;
  const anatomy = await dissect(
    changes,
    commandsOf(checks, request, (base && (await tree.read('package.json'))) ?? ''),
    request.proof,
  );
  const waiver = waiverOf({ task, planned: history.planned, changes: anatomy.scope });
  const gathered = base ? await gather(job, { request, base, changes, anatomy, waived: Boolean(waiver) }) : NOTHING_RUN;
  // A repository with no checks has none that could be weakened.
  const checked = checks && checks.test.length + checks.lint.length + checks.proof.length > 0;
  const verdict = decide({
    ...gathered,
    waiver,
    hasModel: !task.steps,
    cannotProve: request.cannotProve,
    edits: checked ? anatomy.edits : [],
    modes: permissionChanges(tree, differences, request.checkpoint)
      .map(({ path, before, after }) => `${path}: mode and owner were ${before}, and are now ${after}`)
      .map((line) => ({ line, told: history.reported.has(line) })),
    misplaced: misplacedFiles(changes, tree.paths),
  });
  return JSON.parse(JSON.stringify(verdict), (_, value) => (typeof value === 'string' ? job.redact(value) : value));
}

/** The text of each check, and of the package scripts that they run. */
function commandsOf(checks: ResolvedChecks | undefined, { proof }: VerificationRequest, manifest: string): string[] {
  const given = checks ? [...checks.test, ...checks.lint, ...checks.proof].map(({ run }) => run) : [];
  const commands = proof ? [...given, proof] : given;
  return [...commands, ...Object.values(embeddingOf('package.json')?.parts(manifest, commands) ?? {})];
}
