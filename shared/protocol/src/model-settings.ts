import * as z from 'zod';
import { OpavError } from './errors.ts';
import { type Catalogued, catalogued, flatPrice, type Price } from './model-prices.ts';
import { type Environment, readSettings } from './settings.ts';

/** With no OPAV_MODEL, the first of these that has a key is used. */
const PROVIDERS = {
  anthropic: { keys: ['ANTHROPIC_API_KEY'], byDefault: 'claude-opus-5-5' },
  openai: { keys: ['OPENAI_API_KEY'], byDefault: 'gpt-6.1-sol' },
  google: { keys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'], byDefault: 'gemini-3.8-flash' },
  compatible: { keys: ['OPAV_MODEL_KEY'], byDefault: undefined },
} as const;
export type ProviderName = keyof typeof PROVIDERS;

const UNKNOWN_WINDOW = 128_000;
/** Every turn pays for the whole conversation again, so a larger window is used only on request. */
const LARGEST_DEFAULT_WINDOW = 200_000;

const AMOUNT = String.raw`\s*(\d+\.?\d*|\.\d+)\s*`;
const shape = {
  OPAV_MODEL: z
    .string()
    .regex(
      new RegExp(`^(${Object.keys(PROVIDERS).join('|')})/\\S`, 'i'),
      'must be anthropic/ID, openai/ID, google/ID or compatible/ID',
    )
    .optional(),
  OPAV_MODEL_URL: z.url({ protocol: /^https?$/, error: 'must be a URL, such as http://127.0.0.1:8080/v1' }).optional(),
  OPAV_MODEL_PRICE: z
    .string()
    .regex(new RegExp(`^${AMOUNT}(,${AMOUNT}){1,3}$`), 'must be IN,OUT in dollars a million tokens, such as 3,15')
    .optional(),
  OPAV_MODEL_CONTEXT: z.coerce.number().int().min(4096).optional(),
  OPAV_MODEL_OUTPUT: z.coerce.number().int().min(256).optional(),
  OPAV_MODEL_REASONING: z.enum(['low', 'medium', 'high', 'xhigh', 'max']).optional(),
  OPAV_MODEL_VISION: z.stringbool().optional(),
  OPAV_MODEL_RETRIES: z.coerce.number().int().min(0).default(8),
  OPAV_MODEL_IDLE_SECONDS: z.coerce.number().positive().max(86_400).default(180),
  OPAV_MODEL_CALL_SECONDS: z.coerce.number().positive().max(86_400).default(1800),
};

/** Every variable that bears on which model is used, and how. */
export const MODEL_VARIABLES: readonly string[] = [
  ...Object.keys(shape),
  ...Object.values(PROVIDERS).flatMap(({ keys }) => keys),
  'ANTHROPIC_BASE_URL',
  'OPENAI_BASE_URL',
];

export interface ModelSettings {
  /** `provider/id`, for people. */
  name: string;
  provider: ProviderName;
  id: string;
  url: string | undefined;
  key: string | undefined;
  keyVariable: string;
  price: Price;
  /** The context window, in tokens. */
  window: number;
  maxOutput: number | undefined;
  reasoning: z.infer<typeof shape.OPAV_MODEL_REASONING>;
  vision: boolean | undefined;
  retries: number;
  idleSeconds: number;
  callSeconds: number;
}

/** Throws an `OpavError` that names the remedy if the settings give no usable model. It reaches no server. */
export async function readModelSettings(env: Environment): Promise<ModelSettings> {
  const given = readSettings(shape, env);
  const { provider, id } = parseName(given.OPAV_MODEL ?? defaultModel(env));
  const name = `${provider}/${id}`;
  const url = given.OPAV_MODEL_URL ?? (provider === 'anthropic' ? anthropicUrl(env) : undefined);
  const { key, keyVariable } = keyOf(provider, env);
  if (provider === 'compatible' && !url)
    throw new OpavError(`${name} needs its server's address: set OPAV_MODEL_URL, such as http://127.0.0.1:8080/v1`);
  if (provider !== 'compatible' && !key) throw new OpavError(`${name} needs an API key: set ${keyVariable}`);
  if (key && /[^ -~]/.test(key)) throw new OpavError(`${keyVariable} holds a character that no key has: copy it again`);

  const stated = given.OPAV_MODEL_PRICE;
  const known: Catalogued = stated && provider === 'compatible' ? {} : await catalogued(provider, id, url);
  const price = stated ? flatPrice(stated) : known.price;
  if (!price) {
    const remedy = 'set OPAV_MODEL_PRICE to IN,OUT in dollars a million tokens (0,0 if it is free)';
    throw new OpavError(`No price is known for ${name}, so the cost limit cannot be kept: ${remedy}`);
  }
  return {
    ...{ name, provider, id, url, key, keyVariable, price },
    window: given.OPAV_MODEL_CONTEXT ?? Math.min(known.window ?? UNKNOWN_WINDOW, LARGEST_DEFAULT_WINDOW),
    maxOutput: given.OPAV_MODEL_OUTPUT,
    reasoning: given.OPAV_MODEL_REASONING,
    vision: given.OPAV_MODEL_VISION,
    retries: given.OPAV_MODEL_RETRIES,
    idleSeconds: given.OPAV_MODEL_IDLE_SECONDS,
    callSeconds: given.OPAV_MODEL_CALL_SECONDS,
  };
}

function parseName(name: string) {
  const slash = name.indexOf('/');
  return { provider: name.slice(0, slash).toLowerCase() as ProviderName, id: name.slice(slash + 1) };
}

/** Anthropic's own clients take this variable without the version, and others with it. */
const anthropicUrl = (env: Environment) =>
  env.ANTHROPIC_BASE_URL?.trim().replace(/(?<=.)(\/v1)?\/*$/, '/v1') || undefined;

function keyOf(provider: ProviderName, env: Environment) {
  const { keys } = PROVIDERS[provider];
  const keyVariable = keys.find((variable) => env[variable]?.trim()) ?? keys[0];
  return { keyVariable, key: env[keyVariable]?.trim() || undefined };
}

function defaultModel(env: Environment): string {
  for (const [provider, { byDefault }] of Object.entries(PROVIDERS)) {
    if (byDefault && keyOf(provider as ProviderName, env).key) return `${provider}/${byDefault}`;
  }
  throw new OpavError(
    'No model is set: set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or OPAV_MODEL=compatible/ID with ' +
      'OPAV_MODEL_URL and OPAV_MODEL_PRICE for another server',
  );
}
