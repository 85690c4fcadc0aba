import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { type Environment, OpavError } from '@opav/protocol';
import type { Member } from './keep-running.ts';
import { FIRST_SYNCING_NATS, isAtLeast, OLDEST_NATS, versionIn } from './nats-versions.ts';

/**
 * Becomes the server, beside a shell that ends it if the supervisor's pipe closes. Otherwise a supervisor that was
 * killed would leave it behind, and the next would start a second server on the same store.
 */
const TETHER = 'exec 3<&0; (read -r _ <&3 || kill $$) >/dev/null 2>&1 & exec "$SERVER" -c "$CONFIG"';

export function findNatsServer(env: Environment): { file: string; version: string } {
  const file = env.OPAV_NATS_SERVER || 'nats-server';
  const remedy = 'install it ("sudo apt-get install nats-server" or "brew install nats-server"), or set OPAV_NATS_URL';
  let version: string | undefined;
  try {
    version = versionIn(execFileSync(file, ['--version'], { encoding: 'utf8', stdio: 'pipe' }));
  } catch {
    throw new OpavError(`Cannot run ${file}; ${remedy}`);
  }
  if (version && isAtLeast(version, OLDEST_NATS)) return { file, version };
  throw new OpavError(`${file} is not nats-server ${OLDEST_NATS} or later; ${remedy}`);
}

/** JetStream on a free loopback port, behind a new token. `url` holds once the server is ready. */
export function localNats(env: Environment, home: string): Member & { url(): string } {
  const { file, version } = findNatsServer(env);
  const token = randomBytes(24).toString('hex');
  const config = path.join(home, 'control', 'nats.conf');
  let port = -1;
  return {
    name: 'nats-server',
    url: () => `nats://${token}@127.0.0.1:${port}`,
    spawn() {
      // After a restart the port must be the same, since the services reconnect to it.
      const lines = [
        `host: "127.0.0.1", port: ${port}`,
        `authorization { token: "${token}" }`,
        `jetstream { store_dir: "nats"${isAtLeast(version, FIRST_SYNCING_NATS) ? ', sync_interval: "always"' : ''} }`,
      ];
      writeFileSync(config, `${lines.join('\n')}\n`, { mode: 0o600 });
      const child = spawn('/bin/sh', ['-c', TETHER], {
        cwd: home,
        env: { PATH: env.PATH, SERVER: file, CONFIG: config },
      });
      child.stdin.on('error', () => {});
      return child;
    },
    isReady(line) {
      port = Number(/Listening for client connections on .*:(\d+)$/.exec(line)?.[1] ?? port);
      return line.endsWith('Server is ready');
    },
  };
}
