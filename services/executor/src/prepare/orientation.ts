import { commandOf, type ResolvedChecks } from '@opav/checks';
import type { Preparation } from '@opav/protocol';
import { readTree, recentHistory, type Tree } from '@opav/repo';
import { clip, describeManifest, isManifest, isTestPath, listSome, oneLine } from '@opav/rules';
import { HOME, operatorDomains, ROOT, SCRATCH } from '@opav/sandbox';
import type { Stint } from '../stint.ts';
import { checksAt } from './checks.ts';
import { fileTree } from './file-tree.ts';

export const GUIDE_FILE = 'AGENTS.md';
export const GUIDE_LENGTH = 8000;
const MOST_MANIFESTS = 4;
const MANIFESTS_LENGTH = 4000;
const RECENT_COMMITS = 5;

/** What the model sees before it plans. Every part is bounded, whatever the repository's size. */
export async function orient(stint: Stint, at: Pick<Preparation, 'baseCommit' | 'startCommit'>): Promise<string> {
  // Each part is redacted before it is shortened, since half a key is no longer known for one.
  const redact = (text: string) => stint.redactor.redact(text).text;
  const mirror = await stint.mirror();
  const [tree, history] = await Promise.all([readTree(mirror, at.startCommit), recentHistory(mirror, at.startCommit)]);
  const commits = history.filter(({ parents }) => parents.length < 2).slice(0, RECENT_COMMITS);
  const [checks, manifests, guide] = await Promise.all([
    checksAt(mirror, at.baseCommit, stint.task),
    describeManifests(tree, redact),
    tree.read(GUIDE_FILE),
  ]);
  const sections = {
    [`Files (${tree.paths.length})`]: fileTree(tree.paths),
    Environment: describeEnvironment(stint),
    Manifests: manifests,
    Checks: describeChecks(checks),
    'Last commits': commits.map(({ subject }) => oneLine(redact(subject), 120)).join('\n'),
    [GUIDE_FILE]: clip(redact(guide?.trim() ?? ''), GUIDE_LENGTH),
  };
  return Object.entries(sections)
    .flatMap(([title, text]) => (text ? [`## ${title}\n${text}`] : []))
    .join('\n\n');
}

function describeEnvironment({ task, log, executor }: Stint): string {
  const hosts = [...(task.domains ?? []), ...operatorDomains(log.state, executor.env)];
  return [
    `Linux, bash, not root. PWD=${ROOT} HOME=${HOME} TMPDIR=${SCRATCH}`,
    `Network: ${listSome(['the package registries', ...hosts], 30)}`,
    ...(task.secrets?.length ? [`Secrets, as variables that you must not print: ${task.secrets.join(', ')}`] : []),
    ...(task.branch ? [`You are continuing the branch ${task.branch}`] : []),
  ].join('\n');
}

async function describeManifests(tree: Tree, redact: (text: string) => string): Promise<string> {
  const depth = (path: string) => path.split('/').length;
  const paths = tree.paths.filter((path) => isManifest(path) && !isTestPath(path)).sort((a, b) => depth(a) - depth(b));
  const described = await Promise.all(
    paths.slice(0, MOST_MANIFESTS).map(async (path) => describeManifest(path, redact(String(await tree.read(path))))),
  );
  const others = paths.length > MOST_MANIFESTS ? [`Others: ${listSome(paths.slice(MOST_MANIFESTS))}`] : [];
  return clip([...described, ...others].join('\n'), MANIFESTS_LENGTH);
}

function describeChecks({ setup, lint, test, proof, services }: ResolvedChecks): string {
  const kinds = { 'setup (run for you)': setup, lint, test, proof, 'services (start them yourself)': services };
  return Object.entries(kinds)
    .filter(([, checks]) => checks.length > 0)
    .map(([kind, checks]) => `${kind}: ${listSome(checks.map((check) => `\`${oneLine(commandOf(check), 300)}\``))}`)
    .join('\n');
}
