import { STATUS_CODES } from 'node:http';
import { describeIssues, messageOf, OpavError } from '@opav/protocol';
import * as z from 'zod';
import { basicAuthorization } from '../credentials.ts';
import { request } from '../http.ts';
import type { Mirror } from '../mirror.ts';
import { Outage } from '../outage.ts';
import { webCredential } from '../remote.ts';

const MOST_PAGES = 200;

export interface Endpoint {
  /** The API's base URL, and the repository's path under it. */
  root: string;
  repository: string;
  scheme: 'Bearer' | 'Basic';
}

/** The forge has answered, and the answer is no. */
export class Refusal extends OpavError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A forge's JSON API. The token is read for each request, and no address in an answer is ever given it. */
export class Api {
  readonly root: string;
  readonly #mirror: Mirror;
  readonly #web: URL;
  readonly #endpoint: Endpoint;
  #hadToken = false;

  constructor(mirror: Mirror, web: URL, endpoint: Endpoint) {
    this.root = endpoint.root;
    this.#mirror = mirror;
    this.#web = web;
    this.#endpoint = endpoint;
  }

  /** The same API, with the repository at another path. */
  of(repository: string): Api {
    return new Api(this.#mirror, this.#web, { ...this.#endpoint, repository });
  }

  /** The URL of something in the repository. */
  at(path: string, query: Record<string, string> = {}): string {
    const search = `${new URLSearchParams(query)}`;
    return `${this.root}${this.#endpoint.repository}${path}${search && `?${search}`}`;
  }

  async call<T>(method: string, url: string, schema: z.ZodType<T>, body?: unknown): Promise<T> {
    return (await this.#exchange(method, url, schema, body)).value;
  }

  /** If the last request had no token, asks whether the forge knows who is calling, as it may behind a proxy. */
  async requireToken(): Promise<void> {
    if (this.#hadToken) return;
    await this.call('GET', `${this.root}/user`, z.unknown()).catch((error) => {
      if (!(error instanceof Refusal) || error.status === 401) throw error;
    });
  }

  /** Every page of a list. */
  async list<T>(path: string, schema: z.ZodType<T>, query: Record<string, string> = {}): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; page <= MOST_PAGES; page++) {
      const url = this.at(path, { ...query, per_page: '100', limit: '50', page: `${page}` });
      const { value, hasNext, total } = await this.#exchange('GET', url, schema.array());
      items.push(...value);
      // Some of Gitea's lists, that of reviews among them, give a count and no link.
      if (!hasNext && (value.length === 0 || items.length >= total)) return items;
    }
    throw new OpavError(`${this.#web.host} lists more than ${MOST_PAGES} pages at ${path}, which is too many to read`);
  }

  async #exchange<T>(method: string, url: string, schema: z.ZodType<T>, body?: unknown) {
    const { host, origin } = this.#web;
    const credential = await webCredential(this.#mirror, origin);
    this.#hadToken = credential !== undefined;
    const isBasic = this.#endpoint.scheme === 'Basic';
    const authorization = credential && (isBasic ? basicAuthorization(credential) : `Bearer ${credential.password}`);
    const headers = { accept: 'application/json', 'content-type': 'application/json', 'user-agent': 'opav' };
    const response = await request(this.#mirror, url, {
      ...{ method, body: JSON.stringify(body) },
      headers: { ...headers, ...(authorization && { authorization }) },
    });
    const text = await response.text().catch((error) => Promise.reject(new Outage(messageOf(error))));
    const { status } = response;
    const json = /json/.test(response.headers.get('content-type') ?? '') && text ? JSON.parse(text) : undefined;
    if (!response.ok) {
      const said = credential ? saidIn(json).replaceAll(credential.password, '[token]') : saidIn(json);
      const access = `put a token for ${origin} that may write pull requests and read issues in OPAV_GIT_CREDENTIALS`;
      const remedy = status <= 404 && status > 400 ? `; ${access}` : '';
      throw new Refusal(status, `${host} answered ${status} (${said.slice(0, 300) || STATUS_CODES[status]})${remedy}`);
    }
    const parsed = schema.safeParse(json);
    if (!parsed.success)
      throw new Refusal(status, `${host} gave an unexpected answer: ${describeIssues(parsed.error)}`);
    const hasNext = /rel="next"/.test(response.headers.get('link') ?? '');
    return { value: parsed.data, hasNext, total: Number(response.headers.get('x-total-count')) || 0 };
  }
}

function saidIn(json: { message?: unknown; error?: unknown; errors?: unknown } | undefined): string {
  const parts = [json?.message ?? json?.error ?? [], json?.errors ?? []].flat();
  return parts.map((part) => (typeof part === 'string' ? part : JSON.stringify(part))).join(': ');
}
