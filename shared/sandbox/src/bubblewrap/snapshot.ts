import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

/**
 * The start-up snapshot that set-up has put beside this process's own, which halves the runner's start, and the options
 * that it fits. It holds only Node's own code.
 */
export function runnerSnapshot(): { file: string; options: string[] } | undefined {
  const own = process.execArgv.map((flag) => /^--snapshot-blob=(.+)/.exec(flag)?.[1]).find(Boolean);
  const file = own && join(dirname(own), 'runner.snapshot');
  if (!file || !statSync(file, { throwIfNoEntry: false })?.size) return undefined;
  return { file, options: readFileSync(`${file}.options`, 'utf8').trim().split(' ') };
}
