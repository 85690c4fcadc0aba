import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { SCRATCH } from '../layout.ts';

const IGNORE_FILE = `${SCRATCH}/.gitignore`;

/** Makes `$TMPDIR` again if a command such as `git clean -x` has removed it. */
export function ensureScratch(): void {
  if (existsSync(IGNORE_FILE)) return;
  try {
    // A recursive mkdir never returns if the root has been deleted.
    if (!existsSync(SCRATCH)) mkdirSync(SCRATCH);
    writeFileSync(IGNORE_FILE, '*\n', { flag: 'wx' });
  } catch {
    // The disk is full or the root is locked. The command that would mend that must still run.
  }
}
