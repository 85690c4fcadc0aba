import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, open, readFile } from 'node:fs/promises';
import path from 'node:path';
import { ROOT } from '../places.ts';
import { testEnvironment } from './environment.ts';

/** Each file's whole output is kept here. */
const OUTPUT = path.join(ROOT, '.tap');
const FILE_SECONDS = 1800;
const LINES_SHOWN = 300;

export interface Outcome {
  name: string;
  passed: number;
  failed: number;
  skipped: number;
  report: string;
}

/** Output goes to a file, as a process that a test left behind would hold a pipe open. */
async function run(name: string, program: string, args: string[], seconds: number) {
  const startedAt = performance.now();
  const log = path.join(OUTPUT, `${name.replaceAll('/', '-')}.tap`);
  await mkdir(OUTPUT, { recursive: true });
  await using file = await open(log, 'w');
  // The cache saves stripping the types of the same sources in every process.
  const env = { ...testEnvironment, TAP_TIMEOUT: String(seconds), NODE_COMPILE_CACHE: path.join(OUTPUT, 'compiled') };
  const limit = { timeout: (seconds + 30) * 1000, killSignal: 'SIGKILL' } as const;
  const [code] = await once(
    spawn(program, args, { cwd: ROOT, env, stdio: ['ignore', file.fd, file.fd], ...limit }),
    'exit',
  );
  const time = `${((performance.now() - startedAt) / 1000).toFixed(1).padStart(6)} s`;
  return { isOk: code === 0, time, text: await readFile(log, 'utf8') };
}

export async function runFile(name: string): Promise<Outcome> {
  const { isOk, time, text } = await run(name, process.execPath, [name], FILE_SECONDS);
  const totals = /^# \{ total: .*/m.exec(text)?.[0] ?? '';
  const [passed = 0, failures = 0, skips = 0] = ['pass', 'fail', 'skip'].map((kind) =>
    Number(new RegExp(`${kind}: (\\d+)`).exec(totals)?.[1] ?? 0),
  );
  // Under CI nothing may be skipped. A file that crashed, or asserted nothing, has counted no failure.
  const skipped = process.env.CI ? 0 : skips;
  const failed = failures + skips - skipped || (isOk && passed + skips > 0 ? 0 : 1);
  const worthShowing = failed > 0 ? /^(?!\s*(ok \d(?!.*# SKIP)|1\.\.\d|# Subtest)).*\S/ : /# SKIP/;
  const lines = text.split('\n').filter((line) => worthShowing.test(line));
  const report = [`${failed > 0 ? 'not ok' : 'ok    '} ${time}  ${name}`, ...lines.slice(0, LINES_SHOWN)].join('\n');
  return { name, passed, failed, skipped, report };
}

/** Boots Docker and a cluster once, and runs the files one by one inside. */
export async function runWithRigs(files: string[]): Promise<Outcome> {
  const name = 'the suites on Docker and Kubernetes';
  const command = [process.execPath, path.join(import.meta.dirname, 'main.ts'), ...files];
  const { isOk, time, text } = await run('rigs', 'tests/rigs/run.sh', command, 2 * FILE_SECONDS);
  const closing = /^\d+ files in \d+ s\n(\d+) passed, (\d+) failed(?:, (\d+) skipped)?\n/m;
  const [passed = 0, failures = 0, skipped = 0] = (closing.exec(text) ?? [])
    .slice(1)
    .map((found) => Number(found ?? 0));
  const failed = failures || (isOk ? 0 : 1);
  const report = `${text.replace(closing, '')}${failed > 0 ? 'not ok' : 'ok    '} ${time}  ${name}, with their start`;
  return { name, passed, failed, skipped, report };
}
