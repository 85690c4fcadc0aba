import { digest, type Trace } from '@opav/protocol';
import type { ResultFacts } from '../facts.ts';
import { isLockFile } from '../paths.ts';
import { absolute, type Command, type Invocation, UNKNOWN, within } from '../shell/command.ts';
import { readsOf } from '../shell/files.ts';
import { configures, installOf, isForChanging, onlyLooks, ownInvocations } from '../shell/kinds.ts';
import { errorShown, hasFailed } from './error-shown.ts';
import { actionId, labelOf, steady } from './identity.ts';

const MOST_PATHS = 100;
/** Git's mode for one. Making it shows nothing of the file that it leads to. */
const SYMBOLIC_LINK = '120000';
const INSTALL_ERROR =
  /npm (?:error|ERR!) code E(?!LIFECYCLE)|ERR_PNPM_|No matching distribution|ResolutionImpossible|subprocess-exited-with-error|Unable to locate package|failed to select a version/;

/** What the rules will want to remember of an action. */
export async function traceOf(facts: ResultFacts, command: Command | undefined): Promise<Trace> {
  const { action, outcome, output, changes, workspace } = facts;
  const id = actionId(action, command, workspace);
  const ran = outcome === 'ok' || outcome === 'failed';
  const rewritten = changes.filter(({ path, before }) => before && !isLockFile(path));
  const some = (items: readonly string[]) => (items.length > 0 ? [...new Set(items)].slice(0, MOST_PATHS) : undefined);
  return {
    action: id,
    label: labelOf(action, command),
    result:
      ran && waits(facts, command)
        ? undefined
        : digest(outcome + (outcome === 'ok' ? output.text : steady(output.text))),
    effect: effectOf(facts, command),
    changed: some(changes.map(({ path }) => path)),
    failure: command && outcome === 'failed' ? { halfDone: rewritten.length > 1 } : undefined,
    error: await errorShown(facts, command, id),
    install: command && failedInstall(facts, command),
    seen: ran ? some(seenFiles(facts, command).filter((path) => !facts.memory.seen.has(path))) : undefined,
    warnings: command && showsFiles(command) ? undefined : some(output.warnings),
    blocked: some(facts.blockedHosts),
  };
}

/** A file that is merely shown may well quote a warning. */
function showsFiles({ invocations }: Command): boolean {
  const shows = (run: Invocation) => run.program === 'git' || readsOf(run).length > 0;
  return invocations.every(onlyLooks) && invocations.some(shows);
}

function waits({ action, memory }: ResultFacts, command: Command | undefined): boolean {
  if (action.action === 'process') return action.op === 'wait';
  return memory.detached && command !== undefined && ownInvocations(command).some(({ program }) => program === 'sleep');
}

function effectOf(facts: ResultFacts, command: Command | undefined): Trace['effect'] {
  const { action, outcome, changes, memory } = facts;
  if (outcome === 'refused' || outcome === 'denied') return 'none';
  if (changes.length > 0 || action.action === 'rollback') return 'files';
  if (!command) return outcome === 'ok' && /^(?:edit|commit|process|browser)$/.test(action.action) ? 'sandbox' : 'none';
  const runs = command.invocations.filter(({ program }) => memory.detached || program !== 'sleep');
  if (command.detaches || (action.action === 'shell' && action.background)) return 'sandbox';
  if (hasFailed(facts, command))
    return ownInvocations(command).length > 1 && runs.some(isForChanging) ? 'sandbox' : 'none';
  if (runs.some((run) => configures(run) || installOf(run))) return 'settings';
  // What an unknown program did cannot be seen from here, and the doubt goes to the model.
  return runs.every(onlyLooks) ? 'none' : 'sandbox';
}

function failedInstall(facts: ResultFacts, command: Command): Trace['install'] {
  const runs = command.invocations.filter((run) => !onlyLooks(run));
  const install = runs.map(installOf).findLast(Boolean);
  if (!install || !hasFailed(facts, command)) return undefined;
  // In `npm ci && npm test`, it may be the tests that failed.
  const last = runs.at(-1);
  if (!(last && installOf(last)) && !INSTALL_ERROR.test(facts.output.text)) return undefined;
  const files = facts.output.text.match(/(?<![\w.-])[\w.-]{1,60}\.(?:[cm]?[jt]s|py|sh|rs|go|c|cc|cpp|h|gyp)\b/g);
  return { id: digest(install), files: [...new Set(files)].slice(0, 20) };
}

function seenFiles(
  { action, outcome, output, changes, workspace }: ResultFacts,
  command: Command | undefined,
): string[] {
  const { root } = workspace;
  const named = 'file' in action && outcome === 'ok' ? [absolute(root, action.file)] : [];
  const read = (command?.invocations ?? []).flatMap((run) => readsOf(run).map((path) => absolute(run.cwd, path)));
  // A search through folders shows lines of the files that it names.
  const search = command?.invocations.find(({ program, args }) => /grep$|^rg$/.test(program) || args[0] === 'grep');
  const hits = search ? (output.text.match(/^[^\s:]+(?=:)/gm) ?? []).map((path) => absolute(search.cwd, path)) : [];
  const created = changes
    .filter(({ before, after }) => !before && after?.mode !== SYMBOLIC_LINK)
    .map(({ path }) => path);
  const shown = [...named, ...read, ...hits].filter((path) => !path.includes(UNKNOWN) && path.length < 300);
  return [...shown.flatMap((path) => within(root, path) || []), ...created];
}
