import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { OpavError, shellQuote } from '@opav/protocol';
import type Docker from 'dockerode';
import { pack } from 'tar-fs';
import { accountFiles, ORDINARY_UID } from '../accounts.ts';
import { COPY_NODE, RUNTIME } from '../container/runner.ts';
import { HOME, ROOT } from '../layout.ts';
import { DEFAULT_IMAGE, type SandboxSettings } from '../settings.ts';
import { promptly, reasonOf, statusOf, unlessMissing } from './engine.ts';

/** A volume takes its owner from the image, and a container without capabilities could not change that later. */
const FIT_OUT = [
  'set -e',
  'command -v git >/dev/null || { echo "it has no git" >&2; exit 1; }',
  `rm -rf ${ROOT} ${HOME} /tmp /var/tmp`,
  `mkdir -p ${ROOT} ${HOME} /tmp /var`,
  `chown ${ORDINARY_UID}:${ORDINARY_UID} ${ROOT} ${HOME} /tmp`,
  'ln -s /tmp /var/tmp',
  `chmod -R a+rX ${RUNTIME}`,
  ...Object.entries(accountFiles(ORDINARY_UID)).map(([name, text]) => `printf %s ${shellQuote(text)} >/etc/${name}`),
].join('\n');

const REPOSITORY = 'opav-fitted';
const ARCHITECTURES: Record<string, string> = { x64: 'amd64' };

/** Makes, once for each image, a copy of it with the runner's Node and the sandbox's user and folders. */
export function imageFitter(docker: Docker, settings: SandboxSettings): (image: string) => Promise<string> {
  const underWay = new Map<string, Promise<string>>();

  async function obtain(name: string): Promise<Docker.ImageInspectInfo> {
    try {
      const present = await unlessMissing(docker.getImage(name).inspect());
      if (present) return present;
      const abortSignal = AbortSignal.timeout(settings.OPAV_SANDBOX_START_SECONDS * 1000);
      const progress = await docker.pull(name, { abortSignal });
      const events = await promisify(docker.modem.followProgress.bind(docker.modem))(progress);
      const failure = (events as { error?: string }[]).find(({ error }) => error)?.error;
      if (failure) throw new Error(failure);
      return await docker.getImage(name).inspect();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).syscall) throw error;
      throw new OpavError(`Cannot get the image ${name} (${reasonOf(error)}). Mend its name, or pull it yourself`);
    }
  }

  async function temporary(image: string, command: string[]) {
    const container = await docker.createContainer({
      ...{ Image: image, Entrypoint: command, Cmd: [], User: '0:0', Tty: true, ...promptly() },
      HostConfig: { NetworkMode: 'none', LogConfig: { Type: 'json-file', Config: {} } },
    });
    return {
      container,
      /** Throws what `explain` makes of a failure's cause. */
      async run(explain: (cause: string) => string): Promise<void> {
        await container.start().catch((error) => {
          throw statusOf(error) ? new OpavError(explain(reasonOf(error))) : error;
        });
        if ((await container.wait()).StatusCode === 0) return;
        throw new OpavError(explain(`${await container.logs({ stdout: true, tail: 3 })}`.trim()));
      },
      [Symbol.asyncDispose]: () => container.remove({ force: true, v: true }),
    };
  }

  async function copyNodeOf(image: string, into: Docker.Container): Promise<void> {
    await using source = await temporary(image, ['node', '-e', COPY_NODE, RUNTIME]);
    await source.run((cause) => `Cannot take Node from the image ${image} (${cause}). Mend OPAV_RUNNER_IMAGE`);
    await into.putArchive(await source.container.getArchive({ path: RUNTIME }), { path: '/' });
  }

  async function fit(name: string): Promise<string> {
    const { Id, Architecture } = await obtain(name);
    const ownNodeFits = process.platform === 'linux' && Architecture === (ARCHITECTURES[process.arch] ?? process.arch);
    const runnerImage = settings.OPAV_RUNNER_IMAGE ?? (ownNodeFits ? undefined : DEFAULT_IMAGE);
    const node = runnerImage ? (await obtain(runnerImage)).Id : process.version;
    const tag = createHash('sha256').update([Id, node, FIT_OUT, COPY_NODE].join()).digest('hex').slice(0, 20);
    if (await unlessMissing(docker.getImage(`${REPOSITORY}:${tag}`).inspect())) return `${REPOSITORY}:${tag}`;

    await using draft = await temporary(Id, ['bash', '-c', FIT_OUT]);
    await (runnerImage ? copyNodeOf(runnerImage, draft.container) : copyOwnNode(draft.container));
    await draft.run((cause) => `The image ${name} cannot be a sandbox (${cause}). It needs bash, coreutils and git`);
    await draft.container.commit({ repo: REPOSITORY, tag });
    return `${REPOSITORY}:${tag}`;
  }

  return (name) => underWay.getOrInsertComputed(name, () => fit(name).finally(() => underWay.delete(name)));
}

/** It travels through the engine's API, so the engine may be on another machine. */
async function copyOwnNode(into: Docker.Container): Promise<void> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'opav-node-'));
  const env = { ...process.env, NODE_OPTIONS: '' };
  await promisify(execFile)(process.execPath, ['-e', COPY_NODE, folder.path + RUNTIME], { env });
  await into.putArchive(Readable.from(pack(folder.path, { entries: [RUNTIME.slice(1)] })), { path: '/' });
}
