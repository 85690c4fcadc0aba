import { digest, firstItems, type Grant } from '@opav/protocol';
import type { DeliveryFacts, FileChange } from '../facts.ts';
import { clip } from '../output/output.ts';
import { allow, escalate, isApproved, type Rule } from '../verdict.ts';
import { majorUpdates } from './major-updates.ts';
import { publicApiChanges } from './public-api.ts';

interface Condition {
  /** The grant that gives consent beforehand. No grant covers `file_modes`. */
  name: Grant | 'file_modes';
  does: string;
  find(facts: DeliveryFacts): readonly string[] | Promise<readonly string[]>;
}

const CONDITIONS: Condition[] = [
  { name: 'public_api', does: 'changes public declarations', find: ({ changes }) => publicApiChanges(changes) },
  { name: 'delete_files', does: 'deletes or renames files', find: ({ changes }) => deletions(changes) },
  {
    name: 'major_dependency',
    does: 'takes dependencies to another major version',
    find: ({ changes }) => majorUpdates(changes),
  },
  { name: 'test_changes', does: 'alters existing tests or checks', find: ({ testChanges }) => testChanges },
  { name: 'file_modes', does: 'changes the mode or owner of files', find: ({ modeChanges }) => modeChanges },
  {
    name: 'pull_request',
    does: 'opens a pull request to the default branch',
    find: ({ pullRequestToDefault, state: { prepared } }) =>
      pullRequestToDefault ? [`into ${prepared?.baseBranch ?? prepared?.defaultBranch}`] : [],
  },
];

const MOST_LISTED = 100;
const DIFF_LIMIT = 100_000;

/** Verified work that does any of these needs the task's grant, or else one approval that lists them all. */
export const needsConsent: Rule<DeliveryFacts> = {
  name: 'needs-consent',
  async judge(facts) {
    const { state, redactor } = facts;
    const grants: string[] = state.submitted?.task.grants ?? [];
    const open: (Condition & { items: readonly string[] })[] = [];
    for (const condition of CONDITIONS.filter(({ name }) => !grants.includes(name))) {
      const items = await condition.find(facts);
      if (items.length > 0) open.push({ ...condition, items });
    }
    // A yes holds for this list even if the rest of the diff moves on. A no holds only until the work changes.
    const list = `consent:${digest(JSON.stringify(open))}`;
    if (open.length === 0 || isApproved(state, list)) return allow;
    const work = digest(JSON.stringify(facts.changes.map(({ path, after }) => [path, after?.id, after?.mode])));
    const does = new Intl.ListFormat('en').format(open.map((condition) => condition.does));
    const needs = Object.fromEntries(open.map(({ name, items }) => [name, bounded(items)]));
    return escalate(
      {
        trigger: 'approval',
        summary: `The verified work ${does}, which needs your consent.`,
        details: { ...redactor.redactAll(needs), diff: clip(redactor.redact(await facts.diff()).text, DIFF_LIMIT) },
        covers: [list, `${list}:${work}`],
      },
      `The work ${does}:\n${bounded(open.flatMap(({ items }) => items)).join('\n')}\nFind a way that does not.`,
    );
  },
};

function deletions(changes: readonly FileChange[]): string[] {
  const added = new Map(changes.flatMap(({ path, before, after }) => (after && !before ? [[after.id, path]] : [])));
  return changes.flatMap(({ path, before, after }) => {
    if (after || !before) return [];
    return added.has(before.id) ? `${path} is renamed to ${added.get(before.id)}` : `${path} is deleted`;
  });
}

const bounded = (items: readonly string[]) => firstItems(items, MOST_LISTED);
