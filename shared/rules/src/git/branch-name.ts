import { digest } from '@opav/protocol';

const LONGEST_DESCRIPTION = 48;
const FILLER = new Set(['a', 'an', 'the', 'please', 'is', 'are', 'that', 'it']);
const DANGLING = /(?:-(?:and|or|to|of|in|on|for|with|when|from|by|as|at|if))+$/;

export interface BranchFacts {
  /** The operator's, such as `devin/`. */
  prefix: string;
  kind?: string | undefined;
  /** The task's text. Its first line names the branch. */
  task: string;
  /** The subjects of its commits, one of which names the branch if the task's line is too long. */
  subjects?: readonly string[];
}

/** A branch name such as `devin/fix-null-max-age`. */
export function branchName({ prefix, kind, task, subjects = [] }: BranchFacts): string {
  const asked = wordsOf(task.trim().split('\n', 1)[0] ?? '');
  const subject = subjects.find((line) => kind && line.startsWith(kind)) ?? subjects[0] ?? '';
  const done = wordsOf(subject.slice(subject.indexOf(':') + 1));
  const words = asked.join('-').length > LONGEST_DESCRIPTION && done.length > 0 ? done : asked;
  // A task in another script leaves no words, and its digest tells it from the next one.
  if (words.length === 0) words.push('task', digest(task).slice(0, 6));
  if (kind && words[0] !== kind) words.unshift(kind);
  const whole = `${words.join('-')}-`;
  const end = whole.lastIndexOf('-', LONGEST_DESCRIPTION);
  const description = whole.slice(0, end > 0 ? end : LONGEST_DESCRIPTION).replace(DANGLING, '');
  return prefix + description;
}

function wordsOf(line: string): string[] {
  const plain = line
    .normalize('NFKD')
    .replace(/\p{M}|['’]/gu, '')
    .replace(/https?:\/\/[^/\s]+/g, '')
    .replace(/([a-z])([A-Z])(?=[a-z])/g, '$1 $2');
  return (plain.toLowerCase().match(/[a-z\d]+/g) ?? []).filter((word) => !FILLER.has(word));
}
