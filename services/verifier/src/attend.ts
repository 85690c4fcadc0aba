import type { TaskLog } from '@opav/bus';
import { callsIn, decisionOn, domainKey, type Kind, submission, type TaskEvent, type TaskState } from '@opav/protocol';
import { Base } from './base.ts';
import type { Job } from './job.ts';
import { judgeBaseline } from './judge/baseline.ts';
import { waivedByKind } from './judge/waiver.ts';
import { type History, verify } from './verify.ts';

const BLOCKED_BASE = 'baseline:blocked';

/** Runs a task's baseline, and answers each of its requests for verification until `signal` aborts. */
export async function attend(
  log: TaskLog,
  signal: AbortSignal,
  makeJob: (signal: AbortSignal) => Promise<Job>,
): Promise<void> {
  const commit = await log.until(firstBase, signal);
  const failing = new AbortController();
  const job = await makeJob(AbortSignal.any([signal, failing.signal]));
  let latest: { commit: string; base: Promise<Base> } | undefined;
  const baseAt = (wanted: string) => {
    if (latest?.commit !== wanted) latest = { commit: wanted, base: Base.at(job, wanted) };
    return latest.base;
  };
  const answering = async () => {
    for (;;) {
      const request = await log.until(({ verifying }) => verifying, job.signal);
      const verdict = await verify(job, request, historyOf(log), () => baseAt(request.base));
      const printedSecret = await job.printed.concern(log.state, job.mirror, request.base);
      const result = { call: request.call, commit: request.checkpoint.head, ...verdict, printedSecret };
      await log.append(({ verifying }) => verifying === request && { type: 'verification.finished', ...result });
    }
  };
  const baseline = async () => {
    await log.until(wantsBaseline, job.signal);
    await reportBaseline(log, await baseAt(log.state.baseCommit ?? commit));
  };
  // Both must have cleared up before the first error is passed on.
  await Promise.all([answering(), baseline()].map((work) => work.catch((error) => failing.abort(error))));
  failing.signal.throwIfAborted();
}

const firstBase = (state: TaskState) => (wantsBaseline(state) || Boolean(state.verifying)) && state.baseCommit;

/** A task that needs no proof may well change nothing, and then it needs no baseline either. */
function wantsBaseline(state: TaskState): boolean {
  return (
    !state.baseline && Boolean(state.prepared) && (!waivedByKind(submission(state).task) || state.packs.length > 0)
  );
}

async function reportBaseline(log: TaskLog, base: Base): Promise<void> {
  const { summary, failingTests, blocker } = judgeBaseline(await base.unconditionalRuns());
  const { task } = submission(log.state);
  // Once the work is done, or where no model is paid for it, the verdict itself can say so.
  const spending = !task.steps && !waivedByKind(task) && !log.state.verifying && !log.state.verified;
  const domain = blocker?.refused.find((host) => !decisionOn(log.state, domainKey(host)));
  if (blocker && domain && !log.state.verified) {
    await log.raise({
      trigger: 'domain',
      summary: `A check fails on the base commit after it was kept from ${domain}, which is not on the allowlist.`,
      details: { domain, command: blocker.command, error: blocker.cause },
      covers: [domainKey(domain)],
    });
  } else if (blocker && spending && !decisionOn(log.state, BLOCKED_BASE)) {
    await log.raise({
      trigger: 'unverifiable',
      summary: `On the base commit ${blocker.line.split('\n')[0]}, so the work may not be verifiable; go on anyway?`,
      details: {
        check: blocker.line,
        cause: blocker.cause,
        output: blocker.output,
        remedy: 'Give the commands as `checks`, in the task or in .opav.json.',
      },
      covers: [BLOCKED_BASE],
      fatal: true,
    });
  } else await log.append({ type: 'baseline.finished', commit: base.subject.commit, summary, failingTests });
}

function historyOf({ events, state }: TaskLog): History {
  const reported = (event: TaskEvent) =>
    event.type === 'verification.finished' ? event.verification.structural.findings : [];
  return { packs: state.packs, planned: events.flatMap(kindsPlannedIn), reported: new Set(events.flatMap(reported)) };
}

function kindsPlannedIn(event: TaskEvent): Kind[] {
  return callsIn(event).flatMap(({ action }) => (action.action === 'plan' ? [action.kind] : []));
}
