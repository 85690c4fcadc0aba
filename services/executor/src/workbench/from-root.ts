import { posix } from 'node:path';
import { ROOT } from '@opav/sandbox';

/** A path from the root if it lies within the root, and otherwise absolute. */
export function fromRoot(path: string): string {
  const absolute = posix.resolve(ROOT, path);
  return absolute.startsWith(`${ROOT}/`) ? absolute.slice(ROOT.length + 1) : absolute;
}
