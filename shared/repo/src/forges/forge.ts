import type { Api, Endpoint } from './api.ts';

export interface PullRequest {
  number: number;
  url: string;
  body: string;
  /** The branch that it goes into. */
  target?: string | undefined;
}

export interface Proposal {
  branch: string;
  base: string;
  title: string;
  body: string;
}

export interface Comment {
  author: string;
  body: string;
  /** ISO 8601. */
  at: string;
  /** The file and line that it is about, if any. */
  place?: string | undefined;
}

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  state: string;
}

/** One repository on a forge. Each call is one attempt: see `withForge`. */
export interface Forge {
  /** Fails if there is no token, though a public repository can be read without one. */
  requireToken(): Promise<void>;
  /** The open pull request from a branch of this repository, not of a fork. */
  findPullRequest(branch: string): Promise<PullRequest | undefined>;
  createPullRequest(proposal: Proposal): Promise<PullRequest>;
  setDescription(number: number, body: string): Promise<void>;
  /** What reviewers have said, without the threads that are resolved. */
  openComments(number: number): Promise<Comment[]>;
  issue(number: number): Promise<Issue>;
  issueComments(number: number): Promise<Comment[]>;
  searchIssues(words: string[], most: number): Promise<Issue[]>;
}

/** All that differs between forges. */
export interface ForgeKind {
  /** Hosts that are known to be of this kind, so that no other is tried there. */
  hosts: RegExp;
  /** Where the API would describe the repository at this address, likeliest first. */
  endpoints(repository: URL): Endpoint[];
  /** Takes that description, if it is one of this kind's. */
  open(api: Api, description: unknown): Omit<Forge, 'requireToken'> | undefined;
}

export const placeOf = (path: string | null | undefined, line: number | null | undefined) =>
  path ? `${path}${line ? `:${line}` : ''}` : undefined;
