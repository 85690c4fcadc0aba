import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { readCargo } from './cargo.ts';
import { jsonLines, type ReportedCase, type TestCase } from './case.ts';
import { readGo } from './go.ts';
import { readJest } from './jest.ts';
import { readJunit } from './junit.ts';
import { readTap } from './tap.ts';

const MESSAGE_CHARS = 1500;

export interface Reading {
  /** The repository's path in the sandbox. */
  root: string;
  /** Applied to each name and message before it is shortened. */
  redact(text: string): string;
}

/** By the extension that the probes give a report. */
const READERS: Record<string, (text: string) => ReportedCase[] | Promise<ReportedCase[]>> = {
  '.cases': jsonLines<ReportedCase>,
  '.jest': readJest,
  '.xml': readJunit,
  '.go': readGo,
  '.cargo': (text) => readCargo(stripVTControlCharacters(text)),
  '.tap': (text) => readTap(text, true),
  '.points': (text) => readTap(text, false),
};

/**
 * Reads what `Probes.collect` printed. Undefined means that no known runner started; none, that one ran no test.
 */
export async function readCases(collected: string, reading: Reading): Promise<TestCase[] | undefined> {
  const parts = collected.split('\0');
  const reports = parts.flatMap((name, at) => (at % 2 === 0 && name ? [readReport(name, parts[at + 1] ?? '')] : []));
  return reports.length === 0 ? undefined : identify((await Promise.all(reports)).flat(), reading);
}

/** Whether, by what `Probes.collect` printed, an uncaught error ended a runner. */
export const runnerThrew = (collected: string) => collected.includes('.threw\0');

/** The cases of a command that prints TAP by itself, as bats does. */
export async function readPrintedCases(output: string, reading: Reading): Promise<TestCase[] | undefined> {
  if (!/^1\.\.\d+/m.test(output) || !/^(not )?ok\b/m.test(output)) return undefined;
  return identify(await readTap(output, false), reading);
}

async function readReport(name: string, text: string): Promise<ReportedCase[]> {
  try {
    return (await READERS[posix.extname(name)]?.(text)) ?? [];
  } catch {
    // The runner died before it had written its report. Its exit status says so.
    return [];
  }
}

function identify(cases: ReportedCase[], { root, redact }: Reading): TestCase[] {
  const seen = new Map<string, number>();
  const local = (text: string) => redact(text).replaceAll(`file://${root}/`, '').replaceAll(`${root}/`, '');
  return cases.map(({ status, broken, ...found }) => {
    const [file, name] = [found.file ? local(String(found.file)) : undefined, local(String(found.name ?? ''))];
    const title = [file, name].filter(Boolean).join(' > ') || 'unnamed';
    let [id, count] = [title, seen.get(title) ?? 1];
    while (seen.has(id)) id = `${title} (${++count})`;
    seen.set(id, 1).set(title, count);
    const message = status === 'failed' && found.message ? shorten(local(String(found.message))) : undefined;
    return { id, name, file, status, broken: broken || undefined, message };
  });
}

/** Keeps the frames that are the project's own, and both ends: Python puts the cause last. */
function shorten(message: string): string {
  const lines = stripVTControlCharacters(message).split('\n');
  const text = lines
    .filter((line) => !/^\s+at .*(node:|node_modules\/|<anonymous>\)$)/.test(line))
    .join('\n')
    .trim();
  const half = MESSAGE_CHARS / 2;
  return text.length <= MESSAGE_CHARS ? text : `${text.slice(0, half)}\n...\n${text.slice(-half)}`;
}
