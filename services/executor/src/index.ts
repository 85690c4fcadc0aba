import { answer, holdTasks, type Service } from '@opav/bus';
import { diffRequestSchema, isVerifying, subjects } from '@opav/protocol';
import { hearingOutages, keepExpiring } from '@opav/repo';
import { connectSandboxes } from '@opav/sandbox';
import { serveCalls } from './calls/serve.ts';
import { workSoFar } from './diff.ts';
import { prepare } from './prepare/prepare.ts';
import { executorSettings } from './settings.ts';
import { type Executor, Stint } from './stint.ts';
import { KeptWorkbenches } from './workbench/kept.ts';

/** Judges each action by the rules, runs it in the task's sandbox, checkpoints, and delivers. */
export async function start(service: Service): Promise<void> {
  const settings = executorSettings(service.env);
  const sandboxes = await connectSandboxes(service.env, service.bus.installation);
  const kept = new KeptWorkbenches(service, sandboxes, settings.keepSandboxMs);
  const executor: Executor = { ...service, settings, sandboxes, kept };

  service.defer(
    keepExpiring(service.env, service.signal, (err) => service.logger.warn({ err }, 'could not expire mirrors')),
  );
  answer(service, subjects.diff, diffRequestSchema, ({ task }) => workSoFar(service, task));
  await holdTasks(service, { slots: settings.slots }, async (log, signal) => {
    await using stint = new Stint(executor, log, signal);
    const tell = (reason: string) =>
      void log.append({ type: 'task.delayed', reason: stint.redactor.redact(reason).text }).catch(() => {});
    await hearingOutages(tell, () => {
      // The sandbox boots and set-up runs while the model thinks. Verified work may never need a sandbox again.
      const warming = isVerifying(stint.log.state) ? [] : [stint.workbench()];
      return Promise.all([prepare(stint).then(() => serveCalls(stint)), ...warming]);
    });
  });
}
