import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { convertToOpenAICompatibleChatMessages } from '@ai-sdk/openai-compatible/internal';
import type { LanguageModelV4Message, LanguageModelV4Prompt } from '@ai-sdk/provider';
import type { CreateProvider } from './provider.ts';

const NAME = 'compatible';
const NO_MESSAGES = '"messages":[';

/** Mistral's chat templates refuse a message from the user straight after a tool's result. */
const TAKES_STRICT_TURNS = /(mi|dev|code|magi|mini)stral|(mix|pix)tral/i;
const BETWEEN: LanguageModelV4Message = { role: 'assistant', content: [{ type: 'text', text: '(nothing)' }] };

const inStrictTurns = (prompt: LanguageModelV4Prompt) =>
  prompt.flatMap((message, at) =>
    message.role === 'user' && prompt[at - 1]?.role === 'tool' ? [BETWEEN, message] : message,
  );

/** A local server can answer in milliseconds, so each message is encoded once, not once a turn. */
const encoded = new WeakMap<LanguageModelV4Message, Buffer>();

/** The message as it goes into the list, after a comma. */
function encode(message: LanguageModelV4Message): Buffer {
  const known = encoded.get(message);
  if (known) return known;
  const converted = convertToOpenAICompatibleChatMessages([message], { provider: NAME, providerOptionsKey: NAME });
  const bytes = Buffer.from(`,${JSON.stringify(converted).slice(1, -1)}`);
  encoded.set(message, bytes);
  return bytes;
}

/** Puts the prompt into a body that the SDK wrote without one. */
function withPrompt(body: string, prompt: LanguageModelV4Prompt): Buffer<ArrayBuffer> {
  const at = body.lastIndexOf(NO_MESSAGES) + NO_MESSAGES.length;
  const messages = prompt.map((message, index) => (index === 0 ? encode(message).subarray(1) : encode(message)));
  return Buffer.concat([Buffer.from(body.slice(0, at)), ...messages, Buffer.from(body.slice(at))]);
}

export const create: CreateProvider = ({ id, url = '', key, reasoning }, fetch) => {
  // A call's signal is all that the SDK hands on to `fetch` as it is.
  const prompts = new WeakMap<AbortSignal, LanguageModelV4Prompt>();
  const model = createOpenAICompatible({
    name: NAME,
    baseURL: url,
    apiKey: key,
    includeUsage: true,
    // What changes goes last, so that each body begins with the one before it.
    transformRequestBody: ({ messages, max_tokens, ...fixed }) => ({ ...fixed, messages, max_tokens }),
    fetch(input, init) {
      const prompt = init?.signal && prompts.get(init.signal);
      if (!prompt) throw new Error('The request has lost its prompt');
      return fetch(input, { ...init, body: withPrompt(String(init.body), prompt) });
    },
  })(id);

  return {
    send(call) {
      prompts.set(call.abortSignal, TAKES_STRICT_TURNS.test(id) ? inStrictTurns(call.prompt) : call.prompt);
      return model.doStream({ ...call, prompt: [], reasoning });
    },
    maxOutput: 8192,
    vision: false,
  };
};
