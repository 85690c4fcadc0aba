import { channelOf } from '../driver.ts';
import { FAREWELL, HOME, RUNNER_FLAGS } from '../layout.ts';
import type { Exec } from './exec.ts';

/**
 * A container's first process. It waits on a standard input that nobody writes to, and reaps orphans meanwhile, which
 * bash would not do in a `read` with a time-out. Of the signals from within, only the runner's farewell ends it.
 */
export const KEEPER = ['bash', '-c', `trap 'exit 0' ${FAREWELL}; read -r`];

/** Where a container has the Node that was brought into it. */
export const RUNTIME = '/opav';
/** That Node comes with its own loader and libraries, so the image's do not matter. */
export const BROUGHT_NODE = [`${RUNTIME}/loader`, '--library-path', RUNTIME, `${RUNTIME}/node`];

/** For `node -e`: copies that Node, and all that it has loaded, into the folder that follows. */
export const COPY_NODE = `const folder = process.argv[1];
if (parseInt(process.versions.node) < 22) console.error('its Node is older than 22'), process.exit(1);
fs.mkdirSync(folder, { recursive: true });
const copy = (file, name) => fs.copyFileSync(file, path.join(folder, name));
copy(process.execPath, 'node');
for (const file of process.report.getReport().sharedObjects.filter((name) => path.isAbsolute(name)))
  copy(file, path.basename(file).replace(/^ld(64)?[-.].*/, 'loader'));`;

/** Toolchains' images point these at folders that are read-only here. */
const WRITABLE_CACHES = { GOPATH: `${HOME}/go`, CARGO_HOME: `${HOME}/.cargo` };

/** Starts the runner in a container. Its script goes first over the channel, so it always matches this service. */
export async function startRunner(exec: Exec, node: string[]) {
  const { runnerScript } = await import('../runner-script.ts');
  const start = `LC_ALL=C read -rN ${Buffer.byteLength(runnerScript)} script && exec "$@" -e "$script"`;
  const { stdin, stdout, complaint, close } = await exec(['bash', '-c', start, 'bash', ...node, ...RUNNER_FLAGS]);
  stdin.write(runnerScript);
  return { channel: channelOf({ stdin, stdout }, close), env: WRITABLE_CACHES, complaint };
}
