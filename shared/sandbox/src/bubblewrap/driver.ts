import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { digest, type Environment, OpavError } from '@opav/protocol';
import * as z from 'zod';
import { type Driver, labelsSchema } from '../driver.ts';
import { findProgram } from '../find-program.ts';
import { privateFolder, replaceFile } from '../private-folder.ts';
import { killPids, readProc, readStat } from '../process-table.ts';
import { sandboxSettingsOf } from '../settings.ts';
import { processesUnder } from './host-processes.ts';
import { type HostView, STAND_INS, viewOfHost } from './host-view.ts';
import { launch } from './launch.ts';

const RECORD = 'record.json';
const DEATH_WITHIN_MS = 30_000;

const recordSchema = z.object({
  version: z.literal(1),
  labels: labelsSchema,
  /** The sandbox's first process. The boot and the start time tell it from a later one with its id. */
  init: z.object({ pid: z.int(), boot: z.string(), startedAt: z.number() }).optional(),
});
type SandboxRecord = z.infer<typeof recordSchema>;

/** Sandboxes as namespaces on this host. Each has a folder, with its files and a record of its labels. */
export function bubblewrapDriver(env: Environment): Driver {
  if (process.platform !== 'linux') throw new OpavError('bubblewrap runs only on Linux: set OPAV_SANDBOX=docker');
  const base = privateFolder(env);
  const boot = readProc('sys/kernel/random/boot_id').trim();
  let view: HostView | undefined;

  function read(id: string): SandboxRecord | undefined {
    try {
      return recordSchema.parse(JSON.parse(readFileSync(join(base, id, RECORD), 'utf8')));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT' || !(error as NodeJS.ErrnoException).code)
        return undefined;
      throw error;
    }
  }
  const write = (id: string, record: SandboxRecord) => replaceFile(join(base, id, RECORD), JSON.stringify(record));

  function livePid(init: SandboxRecord['init']): number | undefined {
    return init?.boot === boot && readStat(init.pid)?.startedAt === init.startedAt ? init.pid : undefined;
  }

  async function destroy(id: string, init: SandboxRecord['init']): Promise<void> {
    const end = performance.now() + DEATH_WITHIN_MS;
    // The kernel ends a namespace with its first process, and lets that one go last.
    for (let pid = livePid(init); pid !== undefined; pid = livePid(init)) {
      if (performance.now() > end) throw new Error(`Sandbox ${id} does not die`);
      killPids([pid]);
      await delay(2);
    }
    const run = (program: string, ...options: string[]) =>
      promisify(execFile)(program, [...options, join(base, id, 'files')], { env: { PATH: env.PATH } });
    await run('rm', '-rf').catch(async () => {
      await run('chmod', '-R', 'u+rwx').catch(() => {});
      await run('rm', '-rf');
    });
    // The record goes last, so that a removal which is cut short is found and done again.
    rmSync(join(base, id), { recursive: true, force: true });
  }

  return {
    scope: async () => ['bubblewrap', boot, readlinkSync('/proc/self/ns/pid'), base].join(' '),

    async create({ labels }) {
      const bwrap = sandboxSettingsOf(env).OPAV_BWRAP ?? findProgram('bwrap', env);
      if (!bwrap) throw new OpavError('bubblewrap is not on PATH: install it, or set OPAV_SANDBOX=docker');
      const { runnerScript } = await import('../runner-script.ts');
      view ??= viewOfHost(env, base);
      const id = `${digest(labels.installation)}-${randomBytes(6).toString('hex')}`;
      const files = join(base, id, 'files');
      mkdirSync(files, { recursive: true });
      let init: SandboxRecord['init'];
      try {
        write(id, { version: 1, labels });
        for (const [name, text] of Object.entries(STAND_INS)) {
          if (!existsSync(join(base, name))) replaceFile(join(base, name), text);
        }
        const { initPid: pid, ...runner } = await launch(bwrap, files, view, runnerScript);
        init = { pid, boot, startedAt: readStat(pid)?.startedAt ?? -1 };
        write(id, { version: 1, labels, init });
        return { id, env: view.env, ...runner, limits: [] };
      } catch (error) {
        // On a full disk the record does not name the process.
        await destroy(id, init);
        throw error;
      }
    },

    async list(installation) {
      const prefix = `${digest(installation)}-`;
      const ids = existsSync(base) ? readdirSync(base).filter((name) => name.startsWith(prefix)) : [];
      return ids.flatMap((id) => {
        const labels = read(id)?.labels;
        return labels ? [{ id, labels }] : [];
      });
    },

    async processes(id) {
      const pid = livePid(read(id)?.init);
      return pid === undefined ? [] : processesUnder(pid);
    },

    kill: async (_id, pids) => killPids(pids),

    async setDeadline(id, deadline) {
      const record = read(id);
      if (record) write(id, { ...record, labels: { ...record.labels, deadline } });
    },

    async destroy(id) {
      const init = read(id)?.init;
      if (init) return destroy(id, init);
      // It may be starting. Once its folder has moved, its maker has either named its process there or will fail to.
      const moved = await rename(join(base, id), join(base, `${id}x`)).then(
        () => `${id}x`,
        () => id,
      );
      return destroy(moved, read(moved)?.init);
    },
  };
}
