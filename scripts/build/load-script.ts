// Node's own compile cache is written before a script has run, so it lacks every function inside the script, and
// compiling those again took a tenth of a cold run. This one is written when the process ends.
import { accessSync, constants, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

const SUM_BYTES = 4;
/** A process that has lived this long may have run much that its cache lacks. */
const WORTH_A_LOOK_SECONDS = 1;
const WORTH_WRITING = 1.05;

const loaded = new Map<string, { exports: unknown }>();

const { HOME, XDG_CACHE_HOME = HOME && path.join(HOME, '.cache') } = process.env;
const ownFolder = attempt(() => {
  accessSync(__dirname, constants.W_OK);
  return path.join(__dirname, 'cache');
});
/** An installed package's own folder may not be writable. */
export const cacheFolder = ownFolder ?? (XDG_CACHE_HOME && path.join(XDG_CACHE_HOME, 'opav'));

/** Without its cache a script only starts more slowly. */
function attempt<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** V8 takes on trust that a cache is whole and made from this very source, so a sum over both comes first in the file. */
function readCache(file: string, sourceSum: number): Buffer | undefined {
  const stored = readFileSync(file);
  const code = stored.subarray(SUM_BYTES);
  return stored.readUInt32BE() === crc32(code, sourceSum) ? code : undefined;
}

function writeCache(file: string, sourceSum: number, code: Buffer): void {
  const sum = Buffer.alloc(SUM_BYTES);
  sum.writeUInt32BE(crc32(code, sourceSum));
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, Buffer.concat([sum, code]), { mode: 0o644 });
  renameSync(`${file}.${process.pid}`, file);
}

function compile(filename: string): Script {
  const source = readFileSync(filename);
  const sourceSum = crc32(source);
  const file = cacheFolder && path.join(cacheFolder, `${path.basename(filename)}-${process.version}-${process.arch}`);
  const cachedData = file ? attempt(() => readCache(file, sourceSum)) : undefined;
  const script = new Script(source.toString(), { filename, cachedData });
  const known = script.cachedDataRejected ? 0 : (cachedData?.length ?? 0);
  process.once('exit', () => {
    if (!file || (known > 0 && process.uptime() < WORTH_A_LOOK_SECONDS)) return;
    const code = script.createCachedData();
    if (code.length > known * WORTH_WRITING) attempt(() => writeCache(file, sourceSum, code));
  });
  return script;
}

/** `require` for the scripts of a build, each of which is one function. Other names go to Node's own. */
export function loadScript(name: string): unknown {
  if (!name.startsWith('./') || !name.endsWith('.js')) return require(name);
  const known = loaded.get(name);
  if (known) return known.exports;
  const [module, filename] = [{ exports: {} }, path.join(__dirname, name)];
  compile(filename).runInThisContext()(module, module.exports, loadScript, filename, __dirname);
  loaded.set(name, module);
  return module.exports;
}
