// Set-up reads this file before any package is installed, so it imports nothing.

export const OLDEST_NATS = '2.9.10';
export const FIRST_SYNCING_NATS = '2.10.0';
/** Earlier servers either cannot sync each write, or could lose a stream in a crash. */
export const FIRST_DURABLE_NATS = '2.10.23';

export const versionIn = (text: string) => /\d+\.\d+\.\d+/.exec(text)?.[0];

export function isAtLeast(version: string, least: string): boolean {
  const weigh = (text: string) => text.split('.').reduce((sum, part) => sum * 1000 + Number(part), 0);
  return weigh(version) >= weigh(least);
}
