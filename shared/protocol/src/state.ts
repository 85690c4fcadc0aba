import type { Call } from './action.ts';
import type { Checkpoint } from './checkpoint.ts';
import type { Delivery, Preparation } from './events/action.ts';
import type { EventOf } from './events/index.ts';
import type { Worker } from './subjects.ts';
import type { Task } from './task.ts';
import type { Terms } from './terms.ts';
import type { VerificationRequest, VerificationResult } from './verification.ts';

export interface Settled {
  raised: EventOf<'escalation.raised'>;
  decision: 'approve' | 'deny';
  message: string | undefined;
  /** The call that was first in line when it was raised. */
  call: string | undefined;
}

/** What a task's events add up to. Nothing in it grows with each step. */
export interface TaskState {
  id: string;
  /** Absent for a rejected task, and for one whose history has expired. */
  submitted: EventOf<'task.submitted'> | undefined;
  ended: EventOf<'task.ended'> | undefined;
  updatedAt: string | undefined;

  /** Counts the decisions so far. After each, services must claim the task afresh. */
  stint: number;
  holders: Partial<Record<Worker, string>>;
  /** Each service's claims since the task last moved on. */
  stalls: Partial<Record<Worker, number>>;
  /** Running time: the closed spans, and the start of the open one in epoch milliseconds. */
  clock: { ms: number; since: number | undefined };
  modelUsd: number;
  /** How many times each limit has been granted, the first time included. */
  granted: { taskSeconds: number; costUsd: number };

  prepared: Preparation | undefined;
  /** Calls without a result, in order. The executor works on the first. */
  pending: readonly Call[];
  /** Whether the first pending call has begun to take effect. */
  started: boolean;
  held: EventOf<'action.held'> | undefined;
  /** How many calls have a result. */
  steps: number;
  lastResult: EventOf<'action.finished'> | undefined;
  checkpoint: Checkpoint | undefined;
  /** The blobs of every checkpoint so far, oldest first. */
  packs: readonly string[];

  baseline: EventOf<'baseline.finished'> | undefined;
  /** The request that the verifier has yet to answer. */
  verifying: VerificationRequest | undefined;
  /** The latest answer. */
  verified: VerificationResult | undefined;
  /** The commit that the work is judged against. It moves when the work is put on a newer base. */
  baseCommit: string | undefined;
  delivery: Delivery | undefined;

  open: EventOf<'escalation.raised'> | undefined;
  settled: readonly Settled[];
  /** Why the task must fail, once a human has denied what it cannot go on without. */
  doomed: string | undefined;
}

export function initialState(id: string): TaskState {
  return {
    id,
    submitted: undefined,
    ended: undefined,
    updatedAt: undefined,
    stint: 0,
    holders: {},
    stalls: {},
    clock: { ms: 0, since: undefined },
    modelUsd: 0,
    granted: { taskSeconds: 1, costUsd: 1 },
    prepared: undefined,
    pending: [],
    started: false,
    held: undefined,
    steps: 0,
    lastResult: undefined,
    checkpoint: undefined,
    packs: [],
    baseline: undefined,
    verifying: undefined,
    verified: undefined,
    baseCommit: undefined,
    delivery: undefined,
    open: undefined,
    settled: [],
    doomed: undefined,
  };
}

/** The task and its terms, for code that only meets tasks that were taken in. */
export function submission(state: TaskState): { task: Task; terms: Terms } {
  if (!state.submitted) throw new Error(`Task ${state.id} was never taken in`);
  return state.submitted;
}

/** Whether services should be working on the task. */
export const isActive = (state: TaskState) => Boolean(state.submitted) && !state.ended && !state.open && !state.doomed;

export function runningSeconds({ clock }: TaskState, now: number): number {
  return (clock.ms + (clock.since === undefined ? 0 : Math.max(0, now - clock.since))) / 1000;
}

/** Model tokens plus sandbox time. */
export function spentUsd(state: TaskState, now: number): number {
  return state.modelUsd + ((state.submitted?.terms.sandboxUsdPerHour ?? 0) * runningSeconds(state, now)) / 3600;
}

/** A limit as it now stands: each approval has granted the same amount again. */
export function allowance(state: TaskState, limit: 'taskSeconds' | 'costUsd'): number {
  return submission(state).terms.limits[limit] * state.granted[limit];
}

export const secondsLeft = (state: TaskState, now: number) =>
  allowance(state, 'taskSeconds') - runningSeconds(state, now);

export const usdLeft = (state: TaskState, now: number) => allowance(state, 'costUsd') - spentUsd(state, now);

/** The latest decision whose escalation covered exactly `key`. */
export function decisionOn(state: TaskState, key: string): Settled | undefined {
  return state.settled.findLast(({ raised }) => raised.covers.includes(key));
}

/** Whether the call in hand is a `finish` whose work is with the verifier, or back from it. */
export function isVerifying({ pending, verifying, verified }: TaskState): boolean {
  return pending[0] !== undefined && (verifying ?? verified)?.call === pending[0].id;
}
