import { existsSync } from 'node:fs';
import { rename, rm, symlink } from 'node:fs/promises';
import path from 'node:path';
import { isAtLeast, versionIn } from '../../services/cli/src/stack/nats-versions.ts';
import { BIN, DIST, ROOT, TOOLS } from '../places.ts';
import { causeOf, run, say, twice } from './command.ts';
import { type Unpacking, unpackDebian } from './debian.ts';

/** One way to get a program. Resolves with the files to try. */
export type Source = (name: string) => Promise<string[]>;

export interface Program {
  name: string;
  /** Arguments with which a working copy prints its version and exits 0. Default: `--version`. */
  probe?: string[];
  /** Tried in order. */
  sources: Source[];
}

async function versionOf(file: string, probe = ['--version']): Promise<string | undefined> {
  // Away from the checkout, where pnpm would object to the package manager that package.json names.
  return existsSync(file) ? run(file, probe, { cwd: '/' }).catch(() => undefined) : undefined;
}

export function onPath(minimum?: string): Source {
  return async (name) => {
    const dirs = [...(process.env.PATH ?? '').split(path.delimiter), '/usr/sbin'];
    const files = dirs.filter((dir) => path.isAbsolute(dir) && dir !== BIN).map((dir) => path.join(dir, name));
    if (!minimum) return files;
    const versions = await Promise.all(files.map((file) => versionOf(file)));
    return files.filter((_, index) => isAtLeast(versionIn(versions[index] ?? '') ?? '0', minimum));
  };
}

export function fromDebian(unpacking: Unpacking): Source {
  return async (name) => {
    say(
      `getting ${unpacking.packages.join(', ')} from ${unpacking.suite ? `Debian ${unpacking.suite}` : 'apt'} into ${TOOLS}`,
    );
    await unpackDebian(path.join(TOOLS, name), unpacking);
    return ['usr/bin', 'usr/sbin'].map((dir) => path.join(TOOLS, name, dir, name));
  };
}

export function fromConda(...packages: string[]): Source {
  return async (name) => {
    const installers = await Promise.all(['micromamba', 'mamba', 'conda'].map(onPath()));
    if (!installers.flat().some(existsSync)) return [];
    say(`getting ${packages.join(', ')} from conda-forge into ${TOOLS}`);
    await run('sh', [path.join(ROOT, 'scripts/setup/conda.sh'), name, ...packages]);
    return [path.join(TOOLS, name, 'bin', name)];
  };
}

/** Builds a Go program, which its module calls `command`. */
export function fromGo(module: string, command: string): Source {
  return async (name) => {
    const GOBIN = path.join(TOOLS, name);
    say(`building ${module} into ${TOOLS}`);
    const env = { ...process.env, GOBIN, CGO_ENABLED: '0' };
    await run(path.join(BIN, 'go'), ['install', '-ldflags=-s -w', module], { cwd: '/', env });
    return [path.join(GOBIN, command)];
  };
}

/** Points `link` at `target` in one step, so that a concurrent reader never finds it missing. */
export async function replaceLink(link: string, target: string): Promise<void> {
  const next = `${link}.next`;
  await rm(next, { force: true });
  await symlink(
    [DIST, TOOLS].some((own) => target.startsWith(own + path.sep)) ? path.relative(path.dirname(link), target) : target,
    next,
  );
  await rename(next, link);
}

/** Links a working copy of the program into BIN. Resolves with false if no source has one. */
export async function provide({ name, probe, sources }: Program): Promise<boolean> {
  const link = path.join(BIN, name);
  if (existsSync(link)) return true;
  for (const source of sources) {
    const files = await twice(() => source(name)).catch((error) => {
      say(`that failed: ${causeOf(error)}`);
      return [];
    });
    for (const file of files) {
      if ((await versionOf(file, probe)) === undefined) continue;
      await replaceLink(link, file);
      return true;
    }
  }
  return false;
}
