import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempDisposableSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Environment } from '@opav/protocol';
import { findProgram } from '../find-program.ts';
import { covers, parseEntries, type Target } from '../gate/addresses.ts';
import { privateFolder, replaceFile } from '../private-folder.ts';
import { cargo } from './cargo.ts';
import { go } from './go.ts';
import { maven } from './maven.ts';
import { npm, yarn } from './npm.ts';
import { type Asking, type PackageManager, type Report, reportSchema } from './package-manager.ts';
import { pip } from './pip.ts';

const PACKAGE_MANAGERS = [npm, yarn, pip, go, cargo, maven];
const CACHE_VERSION = 1;
const CACHE_MS = 7 * 24 * 3600_000;
const ASK_WITHIN_MS = 20_000;
const RETRY_AFTER_MS = 60_000;

export interface Registries {
  /** What a sandbox must be given at its start. It waits only for package managers that are set to use a mirror. */
  settings(): Promise<
    { hosts: string[] } & { [Key in 'variables' | 'homeFiles' | 'caFiles']: NonNullable<Report[Key]> }
  >;
  includes(target: Target): Promise<boolean>;
}

function hostsOf({ urls }: Report): string[] {
  return urls
    .map((text) => new URL(text))
    .map((url) => `${url.hostname}:${url.port || (url.protocol === 'http:' ? 80 : 443)}`);
}

function readText(path: string | undefined): string | undefined {
  try {
    return path && readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

/** One package manager on the trusted side. Its answer is kept on disk for as long as its settings stay the same. */
function source(manager: PackageManager, program: string, env: Environment) {
  const candidates = manager.settingsFiles(env.HOME || homedir(), env, dirname(dirname(program)));
  const settingsFiles = candidates.filter((path): path is string => Boolean(readText(path)));
  const variables = Object.entries(env).filter(([name, value]) => value && manager.variables.test(name));
  const settings = [...settingsFiles.map(readText), ...variables.map((pair) => pair.join('='))].join('\n');
  const configured = manager.significant.test(settings);
  const key = createHash('sha256').update(`${CACHE_VERSION} ${program} ${settings}`).digest('hex').slice(0, 20);

  async function ask(): Promise<Report> {
    const cache = join(privateFolder(env), `registries-${key}.json`);
    const isFresh = Date.now() - (statSync(cache, { throwIfNoEntry: false })?.mtimeMs ?? 0) < CACHE_MS;
    if (isFresh) return reportSchema.parse(JSON.parse(readFileSync(cache, 'utf8')));
    using scratch = mkdtempDisposableSync(join(privateFolder(env), 'asking-'));
    const folder = scratch.path;
    const run: Asking['run'] = (args, extra) =>
      new Promise((resolve) => {
        const options = { cwd: folder, env: { ...env, NODE_OPTIONS: '', ...extra }, timeout: ASK_WITHIN_MS };
        execFile(program, args, options, (_error, stdout, stderr) => resolve({ stdout, stderr })).stdin?.end();
      });
    const report = await manager.ask({ run, folder, settingsFiles, configured });
    if (report.urls.length > 0) replaceFile(cache, JSON.stringify(report));
    return report;
  }

  let asked: Promise<Report> | undefined;
  function report(): Promise<Report> {
    // One that cannot answer opens nothing, and a task that needs its registry asks a human.
    asked ??= ask().catch(() => {
      setTimeout(() => (asked = undefined), RETRY_AFTER_MS).unref();
      return { urls: [] };
    });
    return asked;
  }
  return { configured, report };
}

const known = new WeakMap<Environment, Registries>();

/** The registries that the trusted side's package managers use. opav itself knows the name of none. */
export function registriesOf(env: Environment): Registries {
  const existing = known.get(env);
  if (existing) return existing;
  const sources = PACKAGE_MANAGERS.flatMap((manager) => {
    const program = findProgram(manager.program, env);
    return program ? [source(manager, program, env)] : [];
  });
  const registries: Registries = {
    async settings() {
      const reports = await Promise.all(sources.filter(({ configured }) => configured).map(({ report }) => report()));
      return {
        hosts: reports.flatMap(hostsOf),
        variables: Object.assign({}, ...reports.map(({ variables }) => variables)),
        homeFiles: Object.assign({}, ...[...PACKAGE_MANAGERS, ...reports].map(({ homeFiles }) => homeFiles)),
        caFiles: reports.flatMap(({ caFiles }) => caFiles ?? []),
      };
    },
    async includes(target) {
      // One at a time, so that an npm install never waits for Maven to start.
      for (const { report } of sources) {
        const entries = parseEntries(hostsOf(await report()));
        if (entries.some((entry) => covers(entry, target))) return true;
      }
      return false;
    },
  };
  known.set(env, registries);
  return registries;
}
