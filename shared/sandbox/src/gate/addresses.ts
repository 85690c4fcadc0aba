import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

export interface Target {
  host: string;
  port: number;
}

/** `host`, `*.host` or `host:port`. Without a port it stands for every port. */
export interface Entry {
  host: string;
  subdomains: boolean;
  port: number | undefined;
}

/** One spelling for each host: lower case, Punycode, no final dot, and addresses in canonical form without brackets. */
export function canonicalHost(host: string): string | undefined {
  const hostname = URL.parse(`http://${isIP(host) === 6 ? `[${host}]` : host}`)?.hostname;
  return hostname?.replace(/^\[|\]$|\.$/g, '') || undefined;
}

export function parseEntry(text: string): Entry | undefined {
  const [, wildcard, name, digits] = /^(\*\.)?([^\s/\\:*@?#[\]]+|\[[^\]]+\])(?::(\d+))?$/.exec(text) ?? [];
  const host = name && canonicalHost(name);
  const port = digits === undefined ? undefined : Number(digits);
  if (!host || port === 0 || (port ?? 0) > 65_535) return undefined;
  return { host, subdomains: Boolean(wildcard), port };
}

export const parseEntries = (texts: readonly string[]) => texts.flatMap((text) => parseEntry(text) ?? []);

export function covers(entry: Entry, { host, port }: Target): boolean {
  if (entry.port !== undefined && entry.port !== port) return false;
  return entry.subdomains ? host.endsWith(`.${entry.host}`) : host === entry.host;
}

const USUAL_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'ssh:': 22, 'git:': 9418 };

/** Whether a list such as OPAV_DOMAINS names the server of a URL. */
export function namesServer(list: readonly string[], { protocol, hostname, port }: URL): boolean {
  const target = { host: canonicalHost(hostname) ?? '', port: Number(port || USUAL_PORTS[protocol]) };
  return parseEntries(list).some((entry) => covers(entry, target));
}

/** Whether an address is on the public internet, which no IPv4 address wrapped in IPv6 becomes by the wrapping. */
export function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  if (parsed.range() === 'rfc6052') return isPublicAddress(parsed.toByteArray().slice(12).join('.'));
  return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(ipaddr.parseCIDR('2000::/3')));
}

export function isLoopback(host: string): boolean {
  if (isIP(host)) return ['loopback', 'unspecified'].includes(ipaddr.process(host).range());
  return host === 'localhost' || host.endsWith('.localhost');
}

/** What the lists grant: any address, public ones only, or nothing. */
export function reachOf(target: Target, operator: Entry[], task: Entry[]): 'any' | 'public' | 'none' {
  // Without a port, a loopback entry would open every service of the trusted host, NATS among them.
  const names = (entry: Entry) => covers(entry, target) && (entry.port !== undefined || !isLoopback(target.host));
  if (operator.some(names)) return 'any';
  return task.some((entry) => covers(entry, target)) ? 'public' : 'none';
}
