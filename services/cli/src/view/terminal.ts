import { styleText } from 'node:util';
import { safeLine } from '@opav/protocol';

/** The option that every command takes. */
export interface Output {
  json?: boolean;
}

export type Style = Parameters<typeof styleText>[0];

/** Leaves the text plain where standard output takes no colour. */
export const paint = (style: Style, text: string) => styleText(style, text);
export const dim = (text: string) => paint('dim', text);
export const mark = (passed: boolean) => (passed ? paint('green', '✓') : paint('red', '✗'));
export const columns = () => Math.max(60, process.stdout.columns || 120);

export function print(...lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

/** A line for the person, apart from the command's output. */
export function note(text: string): void {
  process.stderr.write(`opav: ${safeLine(text)}\n`);
}
