import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Environment } from '@opav/protocol';
import { splice } from '../connection.ts';
import { PROXY_PORT } from '../layout.ts';
import type { Port } from '../messages.ts';
import type { BlockedHost } from '../sandbox.ts';
import {
  canonicalHost,
  type Entry,
  isLoopback,
  isPublicAddress,
  parseEntries,
  reachOf,
  type Target,
} from './addresses.ts';
import { upstreamFor } from './upstream.ts';

const MAX_RECORDED = 50;

export interface GateRules {
  /** From the operator. These may be private. */
  operator: string[];
  /** From the task and from approvals. These must be public. */
  task: string[];
  /** Whether a package manager on the trusted side uses the target. It is asked only about what no list names. */
  isRegistry(target: Target): Promise<boolean>;
  /** Dials the sandbox whose loopback stands for this one's, as the task's does for its browser. */
  beside?: ((port: number) => Duplex) | undefined;
}

/** How the proxy is to reach a target, or why it must not. */
export type Route =
  | { kind: 'direct'; addresses: LookupAddress[] }
  | { kind: 'beside'; dial(): Duplex }
  | { kind: 'upstream'; proxy: string }
  | { kind: 'refused'; status: number; message: string };

/** A sandbox's only way out. */
export class Gate {
  /** Where the runner is to listen: the proxy first, then the trusted host's loopback ports that the operator named. */
  readonly ports: Port[];
  readonly #forwarded: Target[] = [];
  readonly #operator: Entry[];
  readonly #task: Entry[];
  readonly #rules: GateRules;
  readonly #env: Environment;
  readonly #records = new Set<Map<string, BlockedHost>>();
  #proxy: Promise<(connection: Duplex) => void> | undefined;

  constructor(rules: GateRules, env: Environment) {
    this.#rules = rules;
    this.#env = env;
    this.#operator = parseEntries(rules.operator);
    this.#task = parseEntries(rules.task);
    this.ports = [{ host: '127.0.0.1', port: PROXY_PORT }];
    for (const { host, port } of this.#operator) {
      if (port !== undefined && isLoopback(host)) this.#forward({ host, port });
    }
  }

  /** Takes a connection that was made to the port at `index` of `ports`. */
  accept(connection: Duplex, index: number): void {
    const target = this.#forwarded[index - 1];
    if (target) {
      splice(connection, connect({ ...target, autoSelectFamily: true, allowHalfOpen: true, noDelay: true }));
      return;
    }
    this.#proxy ??= import('./proxy.ts').then(({ createProxy }) => createProxy(this));
    this.#proxy.then((serve) => serve(connection)).catch(() => connection.destroy());
  }

  allow(domains: string[]): void {
    this.#task.push(...parseEntries(domains));
  }

  /** Notes refusals in `record` until the returned function is called. */
  record(record: Map<string, BlockedHost>): () => void {
    this.#records.add(record);
    return () => this.#records.delete(record);
  }

  async route(name: string, port: number, scheme: 'http' | 'https'): Promise<Route> {
    const host = canonicalHost(name);
    if (!host) return { kind: 'refused', status: 400, message: 'That is not a host name.' };
    const target = { host, port };
    let reach = reachOf(target, this.#operator, this.#task);
    if (reach === 'none' && (await this.#rules.isRegistry(target))) reach = 'any';
    const { beside } = this.#rules;
    if (beside && reach !== 'any' && isLoopback(host)) return { kind: 'beside', dial: () => beside(port) };
    // A name off the list is not even resolved, since a DNS query can carry data out.
    if (reach === 'none') return this.#refuse(target, isLoopback(host) ? 'private_address' : 'not_listed');

    const proxy = upstreamFor(target, scheme, this.#env);
    if (proxy && reach === 'any') return { kind: 'upstream', proxy };
    const addresses = await lookup(host, { all: true }).catch(() => []);
    const isPrivate = isLoopback(host) || addresses.some(({ address }) => !isPublicAddress(address));
    if (reach === 'public' && isPrivate && !(await this.#rules.isRegistry(target))) {
      return this.#refuse(target, 'private_address');
    }
    if (proxy) return { kind: 'upstream', proxy };
    if (addresses.length > 0) return { kind: 'direct', addresses };
    return { kind: 'refused', status: 502, message: `The name ${host} could not be resolved.` };
  }

  #refuse(target: Target, reason: BlockedHost['reason']): Route {
    for (const record of this.#records) {
      if (record.size < MAX_RECORDED) record.set(`${target.host} ${target.port}`, { ...target, reason });
    }
    const why = reason === 'not_listed' ? "not on the task's allowlist" : 'private, and the operator has not named it';
    return { kind: 'refused', status: 403, message: `opav blocked ${target.host}: it is ${why}.` };
  }

  /** Clients skip a proxy for loopback, so the runner takes the port itself, before any server of the task can. */
  #forward(target: Target): void {
    const own = target.host.startsWith('127.') ? [target.host] : ['127.0.0.1', '::1'];
    for (const host of own) {
      if (this.ports.some((taken) => taken.host === host && taken.port === target.port)) continue;
      this.ports.push({ host, port: target.port });
      this.#forwarded.push(target);
    }
  }
}
