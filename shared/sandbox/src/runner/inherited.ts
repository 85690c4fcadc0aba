import { closeSync, readdirSync } from 'node:fs';
import { readProc } from '../process-table.ts';

const O_CLOEXEC = 0o2000000;

/**
 * Closes each descriptor that a command would inherit. Node guards only the first few that its own parent left open,
 * and bubblewrap none, so a file or socket of whoever started the service would otherwise be the model's.
 */
export function closeInherited(): void {
  for (const fd of readdirSync('/proc/self/fd').map(Number)) {
    const flags = /^flags:\s(\d+)/m.exec(readProc(`self/fdinfo/${fd}`))?.[1];
    if (fd > 2 && flags && (Number.parseInt(flags, 8) & O_CLOEXEC) === 0) closeSync(fd);
  }
}
