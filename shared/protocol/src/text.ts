// Numbers, lists and other people's text, made fit to show.

export const dollars = (usd: number) => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
export const count = (number: number, noun: string) => `${number} ${noun}${number === 1 ? '' : 's'}`;

export function duration(seconds: number): string {
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes}m ${Math.floor(seconds % 60)}s`
    : `${Math.floor(minutes / 60)}h${minutes % 60 ? ` ${minutes % 60}m` : ''}`;
}

/** Control characters, and the marks that reverse the direction of text. */
const UNSAFE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a user, a model or a repository, made unable to drive a terminal or to hide part of itself. */
export function inert(text: string): string {
  const spell = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, spell);
}

/** `text` on one line of at most `width` characters. */
export function squeeze(text: string, width = Number.POSITIVE_INFINITY): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.length > width ? `${line.slice(0, width - 1).toWellFormed()}…` : line;
}

/** Both at once: one line that is safe to show. */
export const safeLine = (text: string, width?: number) => squeeze(inert(text.trim()), width);

/** The first `most` items, and then one that counts the rest. */
export function firstItems(items: readonly string[], most: number): string[] {
  const rest = items.length - most;
  return [...items.slice(0, most), ...(rest > 0 ? [`and ${rest} more`] : [])];
}
