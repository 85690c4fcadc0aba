import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { digest, type Environment, OpavError } from '@opav/protocol';
import Docker from 'dockerode';
import { ORDINARY_UID } from '../accounts.ts';
import { killIn, processesIn } from '../container/processes.ts';
import { BROUGHT_NODE, KEEPER, startRunner } from '../container/runner.ts';
import { type Driver, explainEnd, parseLabels, type SandboxSpec } from '../driver.ts';
import { HOME, ROOT } from '../layout.ts';
import { allowanceOf, outOfMemory, processCeiling } from '../resources.ts';
import { sandboxSettingsOf } from '../settings.ts';
import { execIn, promptly, reasonOf, statusOf, unlessMissing } from './engine.ts';
import { imageFitter } from './image.ts';

const CPU_PERIOD = 100_000;
/** For the runner's threads, and for the watchdog's look. */
const OWN_PROCESSES = 64;
const REMOVAL_WITHIN_MS = 120_000;
/** A container counts as running for a moment after its processes have died. */
const STATE_WITHIN_MS = 3000;
const CONFLICT = 409;

/** Labels cannot change, so a container's deadline is the end of its name. */
const nameWith = (deadline: number) => `opav-${randomBytes(6).toString('hex')}-${Math.ceil(deadline)}`;

function containerOf(image: string, { labels, resources }: SandboxSpec): Docker.ContainerCreateOptions {
  const { memoryMb, cpus, processes } = allowanceOf(resources);
  const memory = memoryMb * 2 ** 20;
  return {
    name: nameWith(labels.deadline),
    Image: image,
    Labels: { 'opav.installation': digest(labels.installation), 'opav.labels': JSON.stringify(labels) },
    ...{ Entrypoint: KEEPER, Cmd: [], OpenStdin: true, Tty: false, WorkingDir: '/', Healthcheck: { Test: ['NONE'] } },
    User: `${ORDINARY_UID}:${ORDINARY_UID}`,
    Hostname: 'sandbox',
    Volumes: { [ROOT]: {}, [HOME]: {}, '/tmp': {} },
    HostConfig: {
      ...{ NetworkMode: 'none', ExtraHosts: ['sandbox:127.0.0.1'] },
      ...{ CapDrop: ['ALL'], SecurityOpt: ['no-new-privileges'], ReadonlyRootfs: true, Init: false },
      ...{ Memory: memory, MemorySwap: memory, ShmSize: memory / 2 },
      ...{ CpuPeriod: CPU_PERIOD, CpuQuota: Math.ceil(cpus * CPU_PERIOD) },
      PidsLimit: processCeiling(processes) + OWN_PROCESSES,
      AutoRemove: true,
      LogConfig: { Type: 'none', Config: {} },
    },
  };
}

/** Sandboxes as containers of the engine at `DOCKER_HOST`. No path is shared with it. */
export function dockerDriver(env: Environment): Driver {
  const settings = sandboxSettingsOf(env);
  const docker = new Docker();
  const fitImage = imageFitter(docker, settings);
  const inspect = (id: string) => unlessMissing(docker.getContainer(id).inspect(promptly()));

  /** What goes wrong in a container that has stopped, or is stopping, is no fault. */
  async function whileRunning<T>(id: string, action: Promise<T>, otherwise: T): Promise<T> {
    try {
      return await action;
    } catch (error) {
      const stopped = docker.getContainer(id).wait({ abortSignal: AbortSignal.timeout(STATE_WITHIN_MS) });
      await stopped.catch(() => {});
      if ((await inspect(id))?.State.Running) throw error;
      return otherwise;
    }
  }

  const driver: Driver = {
    async scope() {
      const { ID } = await docker.info().catch((error) => {
        throw new OpavError(`Cannot reach Docker (${reasonOf(error)}). Start it, or set DOCKER_HOST`);
      });
      return `docker ${ID}`;
    },

    async create(spec, signal) {
      const image = await fitImage(spec.image ?? settings.OPAV_SANDBOX_IMAGE);
      signal?.throwIfAborted();
      const refused = (error: unknown): never => {
        throw statusOf(error) ? new OpavError(`Docker could not start a sandbox: ${reasonOf(error)}`) : error;
      };
      const container = await docker.createContainer({ ...containerOf(image, spec), ...promptly() }).catch(refused);
      try {
        await container.start().catch(refused);
        const { complaint, ...runner } = await startRunner(execIn(container), BROUGHT_NODE);
        const explainLoss = async () => {
          // The mark stays on a container that has lost a command that way, and is now being removed.
          const { Running, OOMKilled } = (await inspect(container.id))?.State ?? {};
          return Running && OOMKilled ? outOfMemory(allowanceOf(spec.resources).memoryMb) : explainEnd(complaint());
        };
        return { id: container.id, ...runner, explainLoss, limits: ['memory', 'processes'] };
      } catch (error) {
        await driver.destroy(container.id);
        throw error;
      }
    },

    async list(installation) {
      const filters = { label: [`opav.installation=${digest(installation)}`] };
      const containers = await docker.listContainers({ all: true, filters, ...promptly() });
      return containers.flatMap(({ Id, Labels, Names }) => {
        const labels = parseLabels(Labels['opav.labels']);
        if (!labels) return [];
        return {
          id: Id,
          labels: { ...labels, deadline: Number(/-(\d+)$/.exec(Names[0] ?? '')?.[1] ?? labels.deadline) },
        };
      });
    },

    processes: (id) => whileRunning(id, processesIn(execIn(docker.getContainer(id))), []),
    kill: (id, pids) => whileRunning(id, killIn(execIn(docker.getContainer(id)), pids), undefined),

    async setDeadline(id, deadline) {
      await whileRunning(id, docker.getContainer(id).rename({ name: nameWith(deadline), ...promptly() }), undefined);
    },

    async destroy(id) {
      const abortSignal = AbortSignal.timeout(REMOVAL_WITHIN_MS);
      for (;;) {
        try {
          await unlessMissing(docker.getContainer(id).remove({ force: true, v: true, abortSignal } as object));
          return;
        } catch (error) {
          // A conflict means that somebody else is removing it.
          if (statusOf(error) !== CONFLICT) throw error;
        }
        await delay(50, undefined, { signal: abortSignal });
      }
    },
  };
  return driver;
}
