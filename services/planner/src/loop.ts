import type { TaskLog } from '@opav/bus';
import { type Concern, decisionOn, isActive, OpavError, submission, type TaskState } from '@opav/protocol';
import { parseCalls } from './calls.ts';
import { compact } from './compact.ts';
import { divide, transcript } from './conversation/compaction.ts';
import { Conversation, type LoadImage } from './conversation/conversation.ts';
import { Meter } from './meter.ts';
import type { Model } from './model/model.ts';
import { opening } from './prompts/notes.ts';
import { TOOLS } from './tools.macro.ts';

const MOST_IDLE_REPLIES = 5;

/** Holds the task's conversation with the model until the task pauses or ends. */
export async function converse(log: TaskLog, model: Model, loadImage: LoadImage, signal: AbortSignal): Promise<void> {
  const { task, terms } = submission(log.state);
  const { orientation } = await log.until((state) => state.prepared, signal);
  const conversation = new Conversation(opening(task, terms, orientation), model.vision ? loadImage : undefined);
  const meter = new Meter(model, log, signal);
  await meter.settleLostCall();

  while (isActive(log.state)) {
    // Observe: wait for the result of every call, and take in whatever else has happened.
    await log.until((state) => state.pending.length === 0, signal);
    await conversation.catchUp(log.events);
    const concern = idleConcern(conversation) ?? providerConcern(conversation, model, log.state);
    if (concern) return void (await log.raise(concern));

    const shares = divide(windowOf(model, conversation), model.maxOutput);
    if (conversation.outgrows(shares.input)) {
      await compact(log, conversation, meter, shares);
      continue;
    }

    // Plan: the model chooses the next actions. Its reply is priced before anything is read from it.
    const { seen, nextTurn } = conversation;
    const answer = await meter.ask({ ...conversation.request(), tools: TOOLS, maxOutputTokens: shares.output });
    if (!answer) continue;

    // Act: the executor takes the calls from the log, judges each by the rules, and records its result.
    // Verify: `finish` is such a call. It ends the task if the verifier passes the work, and else comes back failed.
    const { reply, ...cost } = answer;
    const truncated = reply.truncated || undefined;
    await log.append({
      type: 'model.replied',
      model: model.name,
      seen,
      truncated,
      ...cost,
      ...parseCalls(reply, nextTurn),
    });
  }
}

function windowOf(model: Model, conversation: Conversation): number {
  const window = Math.min(model.window, conversation.window);
  // Estimates err on the large side, so only a window that the provider's refusals have shown can end the task.
  if (conversation.window > conversation.fixedTokens()) return window;
  const remedy = 'shorten the task, or use a model with a larger window';
  throw new OpavError(
    `The task does not fit the context window of ${model.name}, even with old steps removed: ${remedy}`,
  );
}

/** A conversation does not pass to another provider just because a stack has started with other settings. */
function providerConcern({ model: last, nextTurn }: Conversation, model: Model, state: TaskState): Concern | undefined {
  const key = `provider:${nextTurn}:${model.provider}`;
  if (!last || last.startsWith(`${model.provider}/`) || decisionOn(state, key)) return undefined;
  return {
    trigger: 'question',
    summary: `The task has used ${last}, but the planner is now set to ${model.name}; send it the whole conversation?`,
    details: { remedy: `To go on with ${last} instead, start opav with its settings before you approve.` },
    covers: [key],
    fatal: true,
  };
}

function idleConcern({ turns, idleReplies }: Conversation): Concern | undefined {
  if (idleReplies < MOST_IDLE_REPLIES) return undefined;
  return {
    trigger: 'repeated_error',
    summary: `The model has replied ${MOST_IDLE_REPLIES} times in a row without a usable tool call.`,
    details: { replies: turns.slice(-MOST_IDLE_REPLIES).map((turn) => transcript([turn], 1000)) },
    covers: [],
    fatal: true,
  };
}
