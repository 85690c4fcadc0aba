import { createTwoFilesPatch, diffLines, OMIT_HEADERS } from 'diff';
import type { FileChange } from '../facts.ts';
import { clip } from '../output/output.ts';
import { isLockFile } from '../paths.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { isBinary, textOf } from '../text.ts';

/** Past this many differing lines, a diff would take long and say no more than "all of it". */
const MOST_EDITS = 1000;
const DIFF_LIMIT = 20_000;

/** A commit should stay under this many changed lines. */
export const SUBTASK_LINES = 50;

const counted = new WeakMap<FileChange, number>();

/** Lines added and removed. Lock files and binary files do not count. */
export function changedLines(changes: readonly FileChange[]): number {
  return changes.reduce((sum, change) => {
    const lines = counted.get(change) ?? countLines(change);
    counted.set(change, lines);
    return sum + lines;
  }, 0);
}

function countLines({ path, before, after }: FileChange): number {
  if (isLockFile(path) || isBinary(before?.bytes) || isBinary(after?.bytes)) return 0;
  const [old, now] = [textOf(before?.bytes), textOf(after?.bytes)];
  if (!old || !now) return (old + now).replace(/\n$/, '').split('\n').length;
  const parts = diffLines(old, now, { maxEditLength: MOST_EDITS });
  return parts?.reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0) ?? MOST_EDITS;
}

/** A redacted and bounded unified diff, for a person. */
export function showDiff(changes: readonly FileChange[], redactor: Redactor): string {
  const patches = changes.map(({ path, before, after }) => {
    if (isBinary(before?.bytes) || isBinary(after?.bytes)) return `Binary file ${path} differs\n`;
    // Each side is redacted whole, since a hunk may hold only the middle of a key.
    const [old = '', now = ''] = [before, after].map((side) => redactor.redact(textOf(side?.bytes)).text);
    const options = { maxEditLength: MOST_EDITS, context: 3, headerOptions: OMIT_HEADERS };
    const hunks = createTwoFilesPatch('', '', old, now, undefined, undefined, options);
    if (hunks === undefined) return `${path} is now:\n${now}`;
    // The library's own headers give a name in another script in octal.
    return `--- ${before ? `a/${path}` : '/dev/null'}\n+++ ${after ? `b/${path}` : '/dev/null'}\n${hunks.trimStart()}`;
  });
  return clip(patches.join(''), DIFF_LIMIT);
}
