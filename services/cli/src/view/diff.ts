import { count, type Delivery, diffLineKind, inert, safeLine } from '@opav/protocol';
import { paint } from './terminal.ts';

const FILES_SHOWN = 30;
const BAR_WIDTH = 30;
const STYLES = { file: 'bold', hunk: 'cyan', added: 'green', removed: 'red', context: [] } as const;

export function diffLines(diff: string): string[] {
  return inert(diff.trimEnd())
    .split('\n')
    .map((line) => paint(STYLES[diffLineKind(line)], line));
}

export function diffstat(files: Delivery['files']): string[] {
  const shown = files.slice(0, FILES_SHOWN).map((file) => ({ ...file, path: safeLine(file.path, 70) }));
  const width = Math.max(...shown.map(({ path }) => path.length));
  const scale = Math.min(1, BAR_WIDTH / Math.max(...shown.map(({ added, removed }) => added + removed)));
  const bar = (sign: string, lines: number) => sign.repeat(Math.ceil(lines * scale));
  const total = (side: 'added' | 'removed') => files.reduce((sum, file) => sum + file[side], 0);
  return [
    ...shown.map(({ path, added, removed }) => {
      const bars = paint('green', bar('+', added)) + paint('red', bar('-', removed));
      return `${path.padEnd(width)} | ${String(added + removed).padStart(3)} ${bars}`;
    }),
    `${count(files.length, 'file')} changed, ${count(total('added'), 'insertion')}, ${count(total('removed'), 'deletion')}`,
  ];
}
