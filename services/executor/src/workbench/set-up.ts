import { decisionOn, digest } from '@opav/protocol';
import { clip, type Output, printedSecretConcern } from '@opav/rules';
import type { Sandbox } from '@opav/sandbox';
import { secretFacts } from '../calls/facts.ts';
import type { Stint } from '../stint.ts';
import { describeEnd, runCommand } from './command.ts';

const OUTPUT_LENGTH = 4000;

/** Returns what the model must hear. A failure does not end the task, since mending set-up may be the task. */
export async function runSetUp(stint: Stint, sandbox: Sandbox, commands: string[]): Promise<string[]> {
  const failures: string[] = [];
  for (const script of commands) {
    await stint.watchdogAlive();
    const { output, result } = await runCommand(stint, sandbox, script);
    const passed = result.exitCode === 0;
    const hosts = result.blockedHosts.map(({ host }) => `The network refused ${host}; ask for it if it is needed.`);
    const told = [clip(output.text, OUTPUT_LENGTH).trimEnd(), ...describeEnd(stint, result), ...hosts].join('\n');
    const shown = stint.redactor.redactAll({ command: script, output: passed ? undefined : told });
    await stint.log.append({ type: 'setup.finished', passed, seconds: result.durationMs / 1000, ...shown });
    await pauseOnSecrets(stint, script, output);
    if (!passed) failures.push(`The set-up command \`${script}\` failed, so dependencies may be missing:\n${told}`);
  }
  return failures;
}

/** After the decision set-up runs again. It may then make up a new key, which must not pause the task for ever. */
async function pauseOnSecrets(stint: Stint, command: string, { text, secrets }: Output): Promise<void> {
  const { state } = stint.log;
  const key = `set-up:${digest(command)}`;
  const output = { text, secrets: decisionOn(state, key) ? secrets.filter(({ known }) => known) : secrets };
  const concern = await printedSecretConcern({ ...secretFacts(stint), state, command, output });
  if (concern) await stint.pause({ ...concern, covers: [...concern.covers, key] });
}
