import { type Environment, type ModelSettings, readModelSettings } from '@opav/protocol';
import { classify, type Fault, withheldFault } from './faults.ts';
import { createFetch } from './http.ts';
import type { ProviderCall } from './providers/provider.ts';
import { StreamedReply } from './stream.ts';

/** Only the provider in use is loaded. */
const providers = {
  anthropic: () => import('./providers/anthropic.ts'),
  openai: () => import('./providers/openai.ts'),
  google: () => import('./providers/google.ts'),
  compatible: () => import('./providers/compatible.ts'),
};

export type ModelRequest = Omit<ProviderCall, 'abortSignal'> & { task: string };

/** The end of one call. A reply is absent if the provider never took the request on, and partial beside a fault. */
export type Attempt = { reply: StreamedReply; fault?: undefined } | { reply?: StreamedReply; fault: Fault };

export interface Model extends ModelSettings {
  maxOutput: number;
  vision: boolean;
  /** Makes one call. It throws only when `signal` aborts. */
  call(request: ModelRequest, signal: AbortSignal): Promise<Attempt>;
}

export async function loadModel(env: Environment): Promise<Model> {
  const settings = await readModelSettings(env);
  const { create } = await providers[settings.provider]();
  const { send, maxOutput, vision } = create(settings, createFetch(settings.idleSeconds, env));

  async function call({ task, ...request }: ModelRequest, signal: AbortSignal): Promise<Attempt> {
    signal.throwIfAborted();
    const stop = new AbortController();
    const abort = () => stop.abort(new Error(`it took more than ${settings.callSeconds} s`));
    const deadline = setTimeout(abort, settings.callSeconds * 1000);
    signal.addEventListener('abort', abort);
    let reply: StreamedReply | undefined;
    try {
      const { stream } = await send({ ...request, abortSignal: stop.signal }, task);
      reply = new StreamedReply();
      for await (const part of stream) reply.add(part);
      if (reply.error || !reply.complete) throw reply.error ?? new Error('the stream ended early');
      const fault = request.tools && withheldFault(reply, settings);
      return fault ? { reply, fault } : { reply };
    } catch (error) {
      signal.throwIfAborted();
      const fault = classify(stop.signal.reason ?? error, settings);
      // A task can do without a summary, and a pause would only send the same request again.
      return { reply, fault: fault.kind === 'declined' && !request.tools ? { ...fault, kind: 'fatal' } : fault };
    } finally {
      clearTimeout(deadline);
      signal.removeEventListener('abort', abort);
    }
  }

  return { ...settings, maxOutput: settings.maxOutput ?? maxOutput, vision: settings.vision ?? vision, call };
}
