import type { LanguageModelV4Message, LanguageModelV4Prompt } from '@ai-sdk/provider';
import type { Call, EventOf, TaskEvent } from '@opav/protocol';
import { clip } from '@opav/rules';
import * as notes from '../prompts/notes.ts';
import { SYSTEM_PROMPT } from '../prompts/system.ts';
import { TOOLS } from '../tools.macro.ts';
import { Bearings } from './bearings.ts';
import { Gauge, SHRINK, type Size } from './gauge.ts';
import { bytesOf, masked, messagesOf, sizeOf, type Turn, toolCalls, userMessages, withResults } from './turn.ts';

const SYSTEM: LanguageModelV4Message = { role: 'system', content: SYSTEM_PROMPT };
const PROMPT_BYTES = bytesOf([SYSTEM, TOOLS]);
const REMINDERS = [notes.NO_CALL, notes.TRUNCATED];

/** Fetches a screenshot. There is none for a model that cannot see. */
export type LoadImage = ((blob: string) => Promise<Uint8Array>) | undefined;

/**
 * The conversation that a task's events add up to. It takes in each event once, and between compactions only grows at
 * its end, so that every request begins with the one before it, on whichever planner.
 */
export class Conversation {
  /** How many events it has taken in. */
  seen = 0;
  /** The number of the next turn. */
  nextTurn = 0;
  /** Replies in a row that gave the executor nothing to do. */
  idleReplies = 0;
  /** The turns that have all their results and have not been dropped. */
  turns: Turn[] = [];
  summary = '';
  /** The model that wrote the last reply. */
  model: string | undefined;
  /** The window, in tokens, that the last overflow showed. */
  window = Infinity;
  readonly gauge = new Gauge(PROMPT_BYTES);

  /** What has happened since the last reply, if it bears on whether to compact. */
  #latest: 'overflow' | 'compaction' | undefined;
  /** The task, and after it the recap of dropped turns. */
  #opening: string[];
  readonly #fixedBytes: number;
  #messages: LanguageModelV4Message[] = [];
  #open: { turn: Turn; calls: Call[] } | undefined;
  /** What the model has yet to be told, each with its event's place in the log. */
  #unheard: { at: number; text: string }[] = [];
  /** Whether the executor tells the model of the decision on the open escalation. */
  #executorRelays = false;
  /** The messages that it will put into the next result. */
  #relayed: string[] = [];
  readonly #bearings = new Bearings();
  readonly #loadImage: LoadImage;

  constructor(opening: string, loadImage: LoadImage) {
    this.#opening = [opening];
    this.#loadImage = loadImage;
    this.gauge.add(bytesOf(opening));
    this.#fixedBytes = this.gauge.bytes;
  }

  async catchUp(events: readonly TaskEvent[]): Promise<void> {
    for (; this.seen < events.length; this.seen++) {
      const event = events[this.seen] as TaskEvent;
      if (event.type === 'action.finished') await this.#finished(event);
      else this.#take(event);
    }
  }

  /** Whether to compact before the next request. Straight after a compaction, only the provider can say so. */
  outgrows(inputTokens: number): boolean {
    if (this.turns.length === 0 || this.#latest === 'compaction') return false;
    return this.#latest === 'overflow' || this.gauge.size(bytesOf(this.#unheard)).likely > inputTokens;
  }

  /** The size of what no compaction removes. */
  fixedTokens(): number {
    return this.#fixedBytes * this.gauge.tokensAByte;
  }

  /** The next request. Every call so far must have its result. */
  request(): { prompt: LanguageModelV4Prompt; size: Size } {
    const news = this.#unheard.map(({ text }) => text);
    const prompt =
      this.nextTurn === 0
        ? [SYSTEM, ...userMessages([...this.#opening, ...news])]
        : [...this.#messages, ...userMessages(news)];
    return { prompt, size: this.gauge.size(bytesOf(news)) };
  }

  #take(event: TaskEvent): void {
    if (event.type === 'model.replied') this.#replied(event);
    if (event.type === 'model.compacted') this.#compacted(event);
    if (event.type === 'model.failed' && event.window) {
      // Each refusal must leave less than the one before, or the same request could be refused for ever.
      this.window = Math.min(event.window, Math.floor(this.window * SHRINK));
      this.#latest = 'overflow';
    }
    if (event.type === 'task.told') this.#note(notes.told(event.text));
    if (event.type === 'baseline.finished' && event.summary) this.#note(notes.baseline(event.summary));
    if (event.type === 'escalation.raised') this.#executorRelays = Boolean(this.#open) && !event.limit;
    if (event.type === 'escalation.decided') {
      this.idleReplies = 0;
      if (event.message && this.#executorRelays) this.#relayed.push(notes.told(event.message));
      else if (event.message) this.#note(notes.told(event.message));
    }
  }

  #note(text: string): void {
    this.#unheard.push({ at: this.seen, text });
  }

  #replied({ model, seen, content, calls, rejected, truncated, usage }: EventOf<'model.replied'>): void {
    // A note that came while the model was writing was not in its request, so it belongs after this turn.
    const heard = this.#unheard.filter(({ at }) => at < seen).map(({ text }) => text);
    this.#unheard = this.#unheard.slice(heard.length);
    if (this.nextTurn === 0) {
      // Some chat templates refuse two messages in a row from the user.
      this.#opening = [[...this.#opening, ...heard].join('\n\n')];
      this.#rebuild(bytesOf(heard.splice(0)));
    }
    this.model = model;
    this.gauge.count(usage);
    this.#latest = undefined;

    const results = new Map(rejected.map(({ id, observation }) => [id, { text: observation }]));
    const turn = { number: this.nextTurn++, notes: heard, content, results };
    this.idleReplies = calls.length > 0 ? 0 : this.idleReplies + 1;
    if (toolCalls(turn).length === 0) this.#note(truncated ? notes.TRUNCATED : notes.NO_CALL);
    this.#open = { turn, calls };
    this.#closeTurn();
  }

  async #finished(event: EventOf<'action.finished'>): Promise<void> {
    const call = this.#open?.calls.find(({ id }) => id === event.call);
    if (!this.#open || !call) return;
    const png = event.image ? await this.#loadImage?.(event.image) : undefined;
    const text = event.image && !png ? `${event.observation}\n${notes.NO_VISION}` : event.observation;
    const said = this.#relayed.splice(0).join('\n');
    this.#open.turn.results.set(call.id, { text, said, image: png && Buffer.from(png).toString('base64') });
    this.#open.calls = this.#open.calls.filter((other) => other !== call);
    this.#bearings.record(call.action, event, said);
    this.#closeTurn();
  }

  #closeTurn(): void {
    if (this.#open?.calls.length !== 0) return;
    const { turn } = this.#open;
    this.#open = undefined;
    this.turns.push(turn);
    this.#messages.push(...messagesOf(turn));
    this.gauge.add(sizeOf(turn));
  }

  #compacted({ keepFrom, resultLength, summary }: EventOf<'model.compacted'>): void {
    const old = this.turns.filter(({ number }) => number < keepFrom);
    const recent = this.turns
      .slice(old.length)
      .map((turn) => withResults(turn, (result) => ({ ...result, text: clip(result.text, resultLength) })));
    this.#latest = 'compaction';
    this.turns = summary === undefined ? [...old.map(masked), ...recent] : recent;
    if (summary !== undefined) {
      for (const note of old.flatMap((turn) => turn.notes)) if (!REMINDERS.includes(note)) this.#bearings.keep(note);
      this.summary = summary;
      this.#opening[1] = this.#bearings.recap(summary);
    }
    this.#rebuild(summary === undefined ? 0 : bytesOf(this.#opening[1]));
  }

  #rebuild(newBytes: number): void {
    this.#messages = [SYSTEM, ...userMessages(this.#opening), ...this.turns.flatMap(messagesOf)];
    const bytes = this.turns.reduce((sum, turn) => sum + sizeOf(turn), PROMPT_BYTES + bytesOf(this.#opening));
    this.gauge.shrink(bytes, newBytes);
  }
}
