import { type Environment, Setback } from '@opav/protocol';
import { startCommand } from './command.ts';
import type { Created, Driver, SandboxSpec } from './driver.ts';
import { furnish } from './furnishing.ts';
import { Gate, type GateRules } from './gate/gate.ts';
import { allowanceOf, processCeiling } from './resources.ts';
import { RunnerLink } from './runner-link.ts';
import { type BlockedHost, type Changes, FileRefused, type Sandbox, SandboxLost } from './sandbox.ts';

const MAX_PENDING_CHANGES = 50_000;

export interface Opening extends SandboxSpec {
  secrets: Record<string, string>;
  rules: GateRules;
}

/** Creates a sandbox, and sets up its runner and its gate. */
export async function openSandbox(driver: Driver, opening: Opening, env: Environment, signal?: AbortSignal) {
  signal?.throwIfAborted();
  const gate = new Gate(opening.rules, env);
  const furnishing = furnish(opening.labels.role, env);
  furnishing.catch(() => {});
  const created = await driver.create(opening, signal);
  const link = new RunnerLink(created, (lane, port) => gate.accept(lane, port));
  const abandon = () => link.close('it was no longer needed');
  signal?.addEventListener('abort', abandon);
  try {
    signal?.throwIfAborted();
    const { variables, ...furniture } = await furnishing;
    const { processes, diskMb, memoryMb } = allowanceOf(opening.resources);
    const ready = await link.ask('setup', {
      ...furniture,
      uid: created.uid,
      env: { ...variables, ...created.env, ...opening.secrets },
      ports: gate.ports,
      processSeconds: opening.labels.processSeconds,
      allowance: { processes, diskMb, memoryMb: created.limits.includes('memory') ? undefined : memoryMb },
      maxProcesses: created.limits.includes('processes') ? undefined : processCeiling(processes),
    });
    const visible = Object.entries(ready.env).filter(([name]) => !(name in opening.secrets));
    return assemble(driver, created, link, gate, Object.fromEntries(visible));
  } catch (error) {
    abandon();
    await driver.destroy(created.id);
    signal?.throwIfAborted();
    if (!(error instanceof SandboxLost)) throw error;
    throw new Setback(error.message.replace('is gone', 'could not start'));
  } finally {
    signal?.removeEventListener('abort', abandon);
  }
}

function assemble(driver: Driver, { id }: Created, link: RunnerLink, gate: Gate, env: Sandbox['env']): Sandbox {
  let changed: Set<string> | 'unknown' = 'unknown';
  let tracking = false;
  let destroyed: Promise<void> | undefined;

  function note(changes: Changes): void {
    if (changed === 'unknown') return;
    if (changes === 'unknown' || changed.size > MAX_PENDING_CHANGES) changed = 'unknown';
    else for (const path of changes) changed.add(path);
  }

  const sandbox: Sandbox = {
    id,
    env,
    lost: link.lost,

    start(script, options = {}) {
      const blocked = new Map<string, BlockedHost>();
      const stopRecording = gate.record(blocked);
      const { id, stdin, exit } = startCommand(link, script, options);
      const result = exit.finally(stopRecording).then(({ changes, ...rest }) => {
        note(changes);
        return { ...rest, blockedHosts: [...blocked.values()] };
      });
      // A command that is given up takes its list of changes with it.
      result.catch(() => note('unknown'));
      return {
        id,
        result,
        write: (input) => void (stdin?.writable && stdin.write(input)),
        endInput: () => void stdin?.end(),
        kill: () => sandbox.stop(id),
      };
    },
    run: (script, options) => sandbox.start(script, options).result,
    async capture(script, options) {
      const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
      const onOutput = (chunk: Buffer, stream: 'stdout' | 'stderr') => {
        chunks[stream].push(chunk);
        return options?.onOutput?.(chunk, stream);
      };
      const result = await sandbox.run(script, { ...options, onOutput });
      return { ...result, stdout: Buffer.concat(chunks.stdout), stderr: Buffer.concat(chunks.stderr) };
    },
    processes: () => link.ask('processes', null),
    async stop(id) {
      if ((await link.ask('stop', { id })).gone) return;
      link.close('its processes could not be stopped');
      await sandbox.destroy();
      throw link.lost.reason;
    },

    async readFile(path, maxBytes) {
      const read = await link.ask('readFile', { path, maxBytes });
      if (read.kind !== 'file') return read;
      return { kind: 'file', realPath: read.realPath, bytes: Buffer.from(read.base64, 'base64') };
    },
    async writeFiles(files) {
      const encoded = files.map(({ path, bytes }) => ({ path, base64: Buffer.from(bytes).toString('base64') }));
      const { refused, changes } = await link.ask('writeFiles', encoded);
      note(changes);
      if (refused !== null) throw new FileRefused(refused);
    },
    realPaths: (paths) => link.ask('realPaths', paths),
    survey: (paths) => link.ask('survey', paths),

    async trackChanges(shallow = []) {
      await link.ask('trackChanges', shallow);
      if (!tracking) changed = new Set();
      tracking = true;
    },
    takeChanges() {
      const changes = changed === 'unknown' ? changed : [...changed];
      if (tracking) changed = new Set();
      return changes;
    },

    dial(port) {
      const { id, stream } = link.connection();
      link.ask('dial', { lane: id, port }).catch(() => stream.destroy());
      return stream;
    },
    recordBlocked: (record) => gate.record(record),
    allow: (domains) => gate.allow(domains),
    setDeadline: (deadline) => driver.setDeadline(id, deadline),
    destroy() {
      link.close('it was removed');
      destroyed ??= driver.destroy(id);
      return destroyed;
    },
    [Symbol.asyncDispose]: () => sandbox.destroy(),
  };
  return sandbox;
}
