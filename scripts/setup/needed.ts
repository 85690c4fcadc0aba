import { rm } from 'node:fs/promises';
import path from 'node:path';
import { FIRST_DURABLE_NATS, OLDEST_NATS } from '../../services/cli/src/stack/nats-versions.ts';
import { TOOLS } from '../places.ts';
import { SetupError } from './command.ts';
import { fromConda, fromDebian, onPath, provide } from './program.ts';

const isLinux = process.platform === 'linux';

async function provideNats(forTests: boolean): Promise<void> {
  const packages = ['nats-server'];
  const sources = [
    onPath(FIRST_DURABLE_NATS),
    fromDebian({ packages, suite: 'trixie' }),
    onPath(OLDEST_NATS),
    fromDebian({ packages }),
  ];
  if ((await provide({ name: 'nats-server', sources })) || (process.env.OPAV_NATS_URL && !forTests)) return;
  const install = isLinux ? 'sudo apt-get install' : 'brew install';
  throw new SetupError(`nats-server could not be had. Run: ${install} nats-server`);
}

async function provideBubblewrap(forTests: boolean): Promise<void> {
  if (!isLinux) return;
  const sources = [onPath(), fromConda('bubblewrap'), fromDebian({ packages: ['bubblewrap'] })];
  const isNeeded = forTests || (process.env.OPAV_SANDBOX || 'bubblewrap') === 'bubblewrap';
  if ((await provide({ name: 'bwrap', sources })) || !isNeeded) return;
  throw new SetupError('bubblewrap could not be had. Run: sudo apt-get install bubblewrap');
}

/** Gets the programs that opav runs, and then those of the tests, if they are asked for. */
export async function providePrograms(provideTestTools?: () => Promise<void>): Promise<void> {
  try {
    await provideNats(Boolean(provideTestTools));
    await provideBubblewrap(Boolean(provideTestTools));
    await provideTestTools?.();
  } finally {
    // Package lists and archives are several times the size of what was taken from them.
    for (const cache of ['apt', 'conda']) await rm(path.join(TOOLS, cache), { recursive: true, force: true });
  }
}
