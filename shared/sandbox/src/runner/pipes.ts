import { execFileSync } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmSync } from 'node:fs';

const O_PATH = 0o10000000;
const BATCH = 24;
const unused: number[] = [];

function refill(): void {
  const folder = mkdtempSync('/dev/shm/.pipes-');
  const paths = Array.from({ length: BATCH }, (_, index) => `${folder}/${index}`);
  execFileSync('mkfifo', paths, { stdio: 'ignore' });
  unused.push(...paths.map((path) => openSync(path, O_PATH)));
  rmSync(folder, { recursive: true });
}

/**
 * A real pipe. Node would give a child sockets, on which `echo > /dev/stderr` fails. It has no call for pipe(2), so
 * these are unlinked FIFOs. Our end never blocks, and the child's does.
 */
export function openPipe(child: 'reads' | 'writes'): { ours: number; theirs: number } {
  if (unused.length === 0) refill();
  const handle = unused.pop() as number;
  const open = (flags: number) => openSync(`/proc/self/fd/${handle}`, flags);
  // While one descriptor is both ends, opening either does not wait for the other.
  const both = open(constants.O_RDWR);
  const [ours, theirs] =
    child === 'reads' ? [constants.O_WRONLY, constants.O_RDONLY] : [constants.O_RDONLY, constants.O_WRONLY];
  const pipe = { ours: open(ours | constants.O_NONBLOCK), theirs: open(theirs) };
  closeSync(both);
  closeSync(handle);
  return pipe;
}
