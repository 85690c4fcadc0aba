import { type Action, type Concern, isVerifying, type Trace } from '@opav/protocol';
import { absoluteOutsideRoot } from './action/absolute-outside-root.ts';
import { askHuman } from './action/ask-human.ts';
import { cloudResources } from './action/cloud-resources.ts';
import { deleteOutsideRoot } from './action/delete-outside-root.ts';
import { deployAfterWarning } from './action/deploy-after-warning.ts';
import { installLoop } from './action/install-loop.ts';
import { parsableCommand } from './action/parsable-command.ts';
import { planFirst } from './action/plan-first.ts';
import { readBeforeOverwrite } from './action/read-before-overwrite.ts';
import { shellCommitMessage } from './action/shell-commit-message.ts';
import { unchangedRetry } from './action/unchanged-retry.ts';
import { addedSecrets, addedSecretVerdicts } from './change/added-secret.ts';
import { brokenSyntax } from './change/broken-syntax.ts';
import { nestingAtCommit, nestingAtEdit } from './change/deep-nesting.ts';
import { sensitiveFile, sensitiveVersions } from './change/sensitive-file.ts';
import { smallSteps } from './change/small-steps.ts';
import { conventionalMessage } from './commit/conventional-message.ts';
import { needsConsent } from './delivery/needs-consent.ts';
import { report } from './delivery/report.ts';
import type { ActionFacts, ChangeFacts, CommitFacts, DeliveryFacts, ResultFacts } from './facts.ts';
import { traceOf } from './history/trace.ts';
import { blockedDomain } from './result/blocked-domain.ts';
import { explainFailure } from './result/explain-failure.ts';
import { heedWarnings } from './result/heed-warnings.ts';
import { printedSecret } from './result/printed-secret.ts';
import { repeatedAction } from './result/repeated-action.ts';
import { repeatedError } from './result/repeated-error.ts';
import type { Command } from './shell/command.ts';
import { readCommand } from './shell/read-command.ts';
import { type Judgement, judge } from './verdict.ts';

/** An action that fails these could not run anyway, so no human is asked about it. */
const FORM_RULES = [planFirst, parsableCommand];
/** These hold for a command by whatever tool it is run. */
const REACH_RULES = [deleteOutsideRoot, cloudResources, deployAfterWarning];
const ACTION_RULES = [
  installLoop,
  unchangedRetry,
  shellCommitMessage,
  absoluteOutsideRoot,
  readBeforeOverwrite,
  ...REACH_RULES,
  askHuman,
];
const RESULT_RULES = [printedSecret, blockedDomain, explainFailure, heedWarnings, repeatedError, repeatedAction];
const CHANGE_RULES = [sensitiveFile, brokenSyntax, nestingAtEdit, smallSteps];
const COMMIT_RULES = [conventionalMessage, nestingAtCommit];
const DELIVERY_RULES = [sensitiveVersions, needsConsent, report];

/** A command is read before it runs, while the scripts that it names are as it will find them. */
const commands = new WeakMap<Action, Command>();

async function commandOf({ action, workspace }: ActionFacts): Promise<Command | undefined> {
  if (action.action !== 'shell') return undefined;
  const command = await readCommand(action.command, workspace, action.input);
  commands.set(action, command);
  return command;
}

/** Text that another tool hands to a shell: input to a process, which may be one, or a proof that has yet to run. */
function handedOn({ action, state }: ActionFacts): string | undefined {
  if (action.action === 'process') return action.op === 'write' ? action.input : undefined;
  return action.action === 'finish' && !isVerifying(state) ? action.proof : undefined;
}

/** Before an action runs. After a human's decision, judge it again. */
export async function judgeAction(facts: ActionFacts): Promise<Judgement> {
  const text = handedOn(facts);
  if (text) return judge(REACH_RULES, { ...facts, command: await readCommand(text, facts.workspace) });
  const parsed = { ...facts, command: await commandOf(facts) };
  const form = await judge(FORM_RULES, parsed);
  return form.decision === 'allow' ? judge(ACTION_RULES, parsed) : form;
}

export interface ResultJudgement {
  /** For the model, after the output. */
  notes: string[];
  /** What a human must settle before the model hears of the result. */
  concerns: Concern[];
  /** To be stored with the result. Its `label` quotes the action, so it is redacted like the rest. */
  trace: Trace;
}

/** After every action, a refused one too. It is too late to refuse, so an earlier denial becomes a note. */
export async function judgeResult(facts: ResultFacts): Promise<ResultJudgement> {
  const command = commands.get(facts.action) ?? (await commandOf(facts));
  const trace = await traceOf(facts, command);
  const judgement = await judge(RESULT_RULES, { ...facts, command, trace });
  return {
    notes: judgement.decision === 'refuse' ? [...judgement.notes, judgement.message] : judgement.notes,
    concerns: judgement.decision === 'escalate' ? judgement.concerns : [],
    trace,
  };
}

/**
 * After an action has changed files, and before its checkpoint is stored. A refused change is to be undone.
 * `withhold` says that the change holds a secret, and must not be stored.
 */
export async function judgeChange(facts: ChangeFacts): Promise<Judgement & { withhold: boolean }> {
  const added = await addedSecrets(facts);
  const addedSecret = { name: 'added-secret', judge: () => addedSecretVerdicts(added, facts) };
  return { ...(await judge([addedSecret, ...CHANGE_RULES], facts)), withhold: added.length > 0 };
}

/** Before a commit is made, or after one was made through the shell. */
export function judgeCommit(facts: CommitFacts): Promise<Judgement> {
  return judge(COMMIT_RULES, facts);
}

/** Once the verifier has passed the candidate. The notes are for the report. */
export function judgeDelivery(facts: DeliveryFacts): Promise<Judgement> {
  const addedSecret = {
    name: 'added-secret',
    judge: async () => addedSecretVerdicts(await addedSecrets(facts), facts),
  };
  return judge([addedSecret, ...DELIVERY_RULES], facts);
}
