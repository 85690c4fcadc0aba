import * as fs from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { ROOT } from '../layout.ts';
import type { FileContent } from '../messages.ts';

const MAX_LINKS = 40;

/** An error of the file system without the code and the call, such as "permission denied". */
const reasonOf = (error: unknown) => (error as Error).message.replace(/^\w+: ([^,]*),.*/s, '$1');

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Resolves links, dangling ones too, as far as the path exists. `..` after a link means what it does to the kernel. */
export function realPath(path: string, links = 0): string {
  const absolute = isAbsolute(path) ? path : `${ROOT}/${path}`;
  const real = attempt(() => fs.realpathSync.native(absolute));
  if (real !== undefined) return real;
  const parent = realPath(dirname(absolute), links);
  const joined = join(parent, basename(absolute));
  const target = links < MAX_LINKS ? attempt(() => fs.readlinkSync(joined)) : undefined;
  return target === undefined ? joined : realPath(isAbsolute(target) ? target : `${parent}/${target}`, links + 1);
}

export function readFile(path: string, maxBytes: number): FileContent {
  const real = realPath(path);
  try {
    const stats = fs.statSync(real, { throwIfNoEntry: false });
    if (!stats) return { realPath: real, kind: 'missing' };
    if (stats.isDirectory()) return { realPath: real, kind: 'directory' };
    if (!stats.isFile()) return { realPath: real, kind: 'unreadable', reason: 'it is not a regular file' };
    if (stats.size > maxBytes) return { realPath: real, kind: 'too_large', size: stats.size };
    return { realPath: real, kind: 'file', base64: fs.readFileSync(real, 'base64') };
  } catch (error) {
    return { realPath: real, kind: 'unreadable', reason: reasonOf(error) };
  }
}

/** Writes in place, which keeps mode, owner and links. Returns why it could not, after undoing what it had done. */
export function writeFiles(files: { path: string; base64: string }[]): string | null {
  const undo: (() => void)[] = [];
  for (const { path, base64 } of files) {
    try {
      writeFile(realPath(path), Buffer.from(base64, 'base64'), undo);
    } catch (error) {
      for (const step of undo.reverse()) attempt(step);
      return `${path} could not be written: ${reasonOf(error)}`;
    }
  }
  return null;
}

function writeFile(path: string, bytes: Buffer, undo: (() => void)[]): void {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new Error('it is not a regular file');
  if (stats) {
    const before = fs.readFileSync(path);
    undo.push(() => overwrite(path, before));
    overwrite(path, bytes);
    return;
  }
  makeFolder(dirname(path), undo);
  undo.push(() => fs.rmSync(path));
  fs.writeFileSync(path, bytes);
}

/** Node's recursive mkdir never returns if the root has been deleted. */
function makeFolder(path: string, undo: (() => void)[]): void {
  if (fs.existsSync(path)) return;
  makeFolder(dirname(path), undo);
  fs.mkdirSync(path);
  undo.push(() => fs.rmdirSync(path));
}

/** Truncating last keeps the old blocks for an undo on a full disk, and spares the flush that ext4 would add. */
function overwrite(path: string, bytes: Buffer): void {
  fs.writeFileSync(path, bytes, { flag: 'r+' });
  fs.truncateSync(path, bytes.length);
}
