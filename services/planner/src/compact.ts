import type { TaskLog } from '@opav/bus';
import { isActive, OpavError, submission } from '@opav/protocol';
import { clip } from '@opav/rules';
import { chooseCut, transcript } from './conversation/compaction.ts';
import type { Conversation } from './conversation/conversation.ts';
import { bytesOf, userMessages } from './conversation/turn.ts';
import type { Meter } from './meter.ts';
import { SUMMARY_PROMPT, summaryRequest } from './prompts/compaction.ts';

const SUMMARY_TRIES = 2;
const SUMMARY_OUTPUT = 4000;
const SUMMARY_LENGTH = { least: 500, most: 8000, shareOfRoom: 0.15 };
/** A request for a summary fills no more of the window than this, so that it cannot overflow in its turn. */
const RECORD_SHARE = 0.6;

type Shares = { input: number; output: number };

/** Shortens the conversation: by masking old output if that is enough, else by a summary in place of old turns. */
export async function compact(log: TaskLog, conversation: Conversation, meter: Meter, shares: Shares): Promise<void> {
  const { dropped, room, ...cut } = chooseCut(conversation, shares.input);
  if (dropped.length === 0) return void (await log.append({ type: 'model.compacted', ...cut }));

  const { tokensAByte } = conversation.gauge;
  const record = (length: number) => `${conversation.summary}\n${transcript(dropped, length)}`.trim();
  const length = (shares.input * RECORD_SHARE) / tokensAByte;
  const request = summaryRequest(clip(submission(log.state).task.task, length / 4), record(length / 2));
  const written = await summarise(log, meter, request, tokensAByte, shares.output);
  if (!isActive(log.state)) return;

  const { least, most, shareOfRoom } = SUMMARY_LENGTH;
  const limit = Math.min(most, Math.max(least, room * shareOfRoom));
  // With no summary from the model, the ends of the record stand in: the task must be able to go on.
  await log.append({ type: 'model.compacted', ...cut, summary: clip(written || record(limit), limit) });
}

async function summarise(log: TaskLog, meter: Meter, text: string, tokensAByte: number, output: number) {
  const prompt = [{ role: 'system', content: SUMMARY_PROMPT } as const, ...userMessages([text])];
  const size = { likely: Math.ceil(bytesOf(prompt) * tokensAByte), most: bytesOf(prompt) };
  const request = { prompt, size, maxOutputTokens: Math.min(output, SUMMARY_OUTPUT) };
  for (let tries = 0; tries < SUMMARY_TRIES && isActive(log.state);) {
    const answer = await meter.ask(request).catch((error) => {
      // If the refusal is about more than this request, the next turn will meet it too.
      if (!(error instanceof OpavError)) throw error;
    });
    if (!answer) {
      // The meter bounds the waits for a fault that passes.
      if (!log.events.findLast((event) => event.type === 'model.failed')?.retryInSeconds) tries++;
      continue;
    }
    const { reply, usage, costUsd } = answer;
    const summary = reply.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
    await log.append({ type: 'model.summarised', summary, usage, costUsd });
    return summary.trim();
  }
  return undefined;
}
