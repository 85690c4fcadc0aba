import type { LanguageModelV4Message, LanguageModelV4ToolResultPart } from '@ai-sdk/provider';
import type { ReplyPart } from '@opav/protocol';
import { MASKED } from '../prompts/compaction.ts';
import { SCREENSHOT } from '../prompts/notes.ts';

/** One reply of the model, with what it was told just before and the result of each call. It is never split. */
export interface Turn {
  number: number;
  notes: string[];
  content: ReplyPart[];
  /** By the id that the log gives each call. */
  results: Map<string, Result>;
}

export interface Result {
  text: string;
  /** A PNG in base64. */
  image?: string;
  /** What a person said about the call. It is in `text` too, and outlasts masking. */
  said?: string;
}

/** An image is billed by its area. This many bytes of text cost about as much as a large screenshot. */
const IMAGE_BYTES = 8000;
const MASKED_HEAD = 120;

/** Providers' own ids may repeat, so the log names a call by its place. */
export const callId = (turn: number, index: number) => `${turn + 1}.${index + 1}`;

export const toolCalls = ({ content }: Turn) => content.filter((part) => part.type === 'tool-call');

export function resultOf(turn: Turn, index: number): Result {
  const result = turn.results.get(callId(turn.number, index));
  if (!result) throw new Error(`Call ${callId(turn.number, index)} has no result yet`);
  return result;
}

export function userMessages(notes: string[]): LanguageModelV4Message[] {
  return notes.length > 0 ? [{ role: 'user', content: [{ type: 'text', text: notes.join('\n\n') }] }] : [];
}

export function messagesOf(turn: Turn): LanguageModelV4Message[] {
  const results = toolCalls(turn).map(
    ({ toolCallId, toolName }, index): LanguageModelV4ToolResultPart => ({
      type: 'tool-result',
      toolCallId,
      toolName,
      output: { type: 'text', value: resultOf(turn, index).text },
    }),
  );
  const messages = userMessages(turn.notes);
  messages.push({ role: 'assistant', content: sendable(turn.content) });
  if (results.length > 0) messages.push({ role: 'tool', content: results });
  // Not every provider takes an image in a tool's result, but all take one from the user.
  for (const { image } of turn.results.values()) {
    if (!image) continue;
    const file = { type: 'file', mediaType: 'image/png', data: { type: 'data', data: image } } as const;
    messages.push({ role: 'user', content: [{ type: 'text', text: SCREENSHOT }, file] });
  }
  return messages;
}

/** Providers refuse blank text, and a reply that holds nothing but reasoning. */
function sendable(content: ReplyPart[]): ReplyPart[] {
  const parts = content.filter((part) => part.type !== 'text' || part.text.trim() || part.providerOptions);
  return parts.some((part) => part.type !== 'reasoning') ? parts : [...parts, { type: 'text', text: '(nothing)' }];
}

export const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** About how many bytes the turn adds to a request. */
export function sizeOf({ notes, content, results }: Turn): number {
  const framing = 80;
  const sizes = [...results.values()].map(({ text, image }) => framing + bytesOf(text) + (image ? IMAGE_BYTES : 0));
  return sizes.reduce((sum, size) => sum + size, bytesOf(notes) + bytesOf(content));
}

/** The turn with its results changed. What the model wrote stays as it is, since reasoning may be signed. */
export function withResults(turn: Turn, change: (result: Result) => Result): Turn {
  return { ...turn, results: new Map([...turn.results].map(([id, result]) => [id, change(result)])) };
}

export const masked = (turn: Turn) =>
  withResults(turn, ({ text, said }) => {
    const rest = said ? `${MASKED}\n${said}` : MASKED;
    const short = text.length <= MASKED_HEAD + rest.length + 1;
    return { text: short ? text : `${text.slice(0, MASKED_HEAD).toWellFormed()}\n${rest}`, said };
  });
