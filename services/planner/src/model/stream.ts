import type { LanguageModelV4StreamPart, LanguageModelV4Usage } from '@ai-sdk/provider';
import type { ReplyPart, Usage } from '@opav/protocol';

type Prose = Extract<ReplyPart, { text: string }>;

/** Gathers a streamed reply. What it holds is of use even if the stream breaks: that much was billed. */
export class StreamedReply {
  /** A tool call's `input` is still the text that the model wrote. */
  readonly content: ReplyPart[] = [];
  usage: Usage | undefined;
  /** How many characters have come. */
  length = 0;
  truncated = false;
  complete = false;
  /** The provider's word for why it withheld the reply, if it did. */
  withheld: { by: 'filter' | 'fault'; reason: string } | undefined;
  error: unknown;
  readonly #open = new Map<string, Prose>();

  add(part: LanguageModelV4StreamPart): void {
    if ('delta' in part) this.length += part.delta.length;
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const prose = this.#prose(part.type, part.id);
        if ('delta' in part) prose.text += part.delta;
        if (part.providerMetadata) prose.providerOptions = part.providerMetadata;
        break;
      }
      case 'tool-call': {
        const { type, toolCallId, toolName, input, providerMetadata } = part;
        this.content.push({ type, toolCallId, toolName, input, providerOptions: providerMetadata });
        break;
      }
      case 'error':
        this.error ??= part.error;
        break;
      case 'finish': {
        const { unified, raw } = part.finishReason;
        this.usage = countedUsage(part.usage);
        this.truncated = unified === 'length';
        if (raw && (unified === 'content-filter' || unified === 'error')) {
          this.withheld = { by: unified === 'error' ? 'fault' : 'filter', reason: raw };
        }
        // A stream that merely stops also ends in this part, but without a reason from the provider.
        this.complete = raw !== undefined || !['interrupted', 'error', 'other'].includes(unified);
        break;
      }
    }
  }

  #prose(event: string, id: string): Prose {
    const type = event.startsWith('text') ? 'text' : 'reasoning';
    const open = this.#open.get(type + id);
    if (open && !event.endsWith('start')) return open;
    const prose: Prose = { type, text: '' };
    this.#open.set(type + id, prose);
    this.content.push(prose);
    return prose;
  }
}

function countedUsage({ inputTokens, outputTokens, raw }: LanguageModelV4Usage): Usage | undefined {
  if (!inputTokens.total) return undefined;
  const count = (tokens = 0) => Math.max(0, tokens);
  const [cacheRead, cacheWrite] = [count(inputTokens.cacheRead), count(inputTokens.cacheWrite)];
  const input = Math.max(inputTokens.total, cacheRead + cacheWrite);
  // Some chat-completions servers count reasoning only in the total.
  const beyondInput = Number(raw?.total_tokens) - Number(raw?.prompt_tokens) || 0;
  return { input, output: Math.max(count(outputTokens.total), beyondInput), cacheRead, cacheWrite };
}
