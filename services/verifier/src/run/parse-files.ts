import { posix } from 'node:path';
import type { LoadedChange } from '@opav/repo';
import { oneLine, textOf } from '@opav/rules';
import { parse as parseToml, TomlError } from 'smol-toml';
import type { Fault } from '../judge/evidence.ts';
import type { Bench } from './bench.ts';

/** A new file here may not be code yet. */
const TEMPLATE = /(^|\/)_*templates?_*\//;
/** Files here are often broken on purpose. */
const NOT_CODE = /(^|\/)_*(fixtures?|test[-_]?data|snapshots)_*\/|(^|\/)tests\/(ui|compile-fail)\//;
const JSON_WITH_COMMENTS =
  /(^|\/)(\.[^/]*(rc\.json|vscode\/|devcontainer)|(ts|js)config|(turbo|deno|biome|typedoc)\.json)/;
const NOT_INSTALLED = 127;

/** Each reads a file from standard input, and runs none of it. */
const PARSERS: Record<string, string> = {
  '.py': `python3 -c 'import sys; compile(sys.stdin.buffer.read(), "file", "exec")'`,
  '.sh': 'bash -O extglob -n',
  '.bash': 'bash -O extglob -n',
  '.go': 'gofmt -e',
  '.rs': `rustfmt --version >/dev/null 2>&1 || exit 127; text=$(cat)
    rustfmt --edition 2024 <<<"$text" &>/dev/null || rustfmt --edition 2021 <<<"$text"`,
  '.rb': 'ruby -c',
  '.php': 'php -l',
};

const IN_PROCESS = /\.([cm]?[jt]sx?|json|toml|ya?ml)$/;
const parserOf = (path: string) => PARSERS[posix.extname(path)];

export const isParsed = (path: string) => IN_PROCESS.test(path) || parserOf(path) !== undefined;

/** Parses each changed file, since no linter need cover it. One that did not parse at the base is let be. */
export async function parseFiles(changes: readonly LoadedChange[], bench: Bench): Promise<Fault[]> {
  const faults: Fault[] = [];
  for (const { path, before, after } of changes) {
    if (!after?.mode.startsWith('100') || NOT_CODE.test(path) || (!before && TEMPLATE.test(path))) continue;
    const error = await errorIn(path, after.bytes, bench);
    if (!error || (before && (await errorIn(path, before.bytes, bench)))) continue;
    faults.push({ line: `${path} does not parse: ${oneLine(error)}` });
  }
  return faults;
}

async function errorIn(path: string, bytes: Buffer, bench: Bench): Promise<string | undefined> {
  const parser = parserOf(path);
  if (parser) {
    const { exitCode, stderr } = await bench.capture(`${parser} >/dev/null`, { input: bytes });
    const failed = exitCode !== 0 && exitCode !== NOT_INSTALLED;
    return failed ? stderr.toString().replace(/^Traceback.*\n.*\n/, '') : undefined;
  }
  try {
    if (/\.[cm]?[jt]sx?$/.test(path)) await parseScript(path, textOf(bytes));
    if (path.endsWith('.json') && !JSON_WITH_COMMENTS.test(path)) JSON.parse(textOf(bytes));
    if (path.endsWith('.toml')) parseToml(textOf(bytes), { integersAsBigInt: true });
    if (/\.ya?ml$/.test(path)) return await errorInYaml(textOf(bytes));
    return undefined;
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TomlError) return error.message;
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

async function errorInYaml(text: string): Promise<string | undefined> {
  // Helm, Jinja and ERB make YAML out of text that is none.
  if (/(?<!\$)\{\{|\{%|<%/.test(text)) return undefined;
  const { parseAllDocuments } = (await import('yaml')).default;
  return parseAllDocuments(text, { uniqueKeys: false }).flatMap(({ errors }) => errors)[0]?.message;
}

/** Babel has dropped `assert` on imports, and takes `export @a class` only where it refuses decorated parameters. */
const inBabelsWords = (text: string) =>
  text.replace(/(['"][ \t]*)assert(?=\s*\{)/g, '$1with  ').replace(/\bexport(?=\s+@)/g, '      ');

async function parseScript(path: string, text: string): Promise<void> {
  const { parse } = await import('@babel/parser');
  const typed = /\.[cm]?tsx?$/.test(path);
  parse(inBabelsWords(text), {
    sourceType: 'unambiguous',
    allowReturnOutsideFunction: true,
    allowAwaitOutsideFunction: true,
    allowUndeclaredExports: true,
    plugins: [
      'decorators-legacy',
      'decoratorAutoAccessors',
      'deferredImportEvaluation',
      'sourcePhaseImports',
      ...(typed ? [['typescript', { dts: /\.d\.[cm]?ts$/.test(path) }] as ['typescript', { dts: boolean }]] : []),
      ...(!typed && text.includes('@flow') ? (['flow'] as const) : []),
      ...(!typed || path.endsWith('x') ? (['jsx'] as const) : []),
    ],
  });
}
