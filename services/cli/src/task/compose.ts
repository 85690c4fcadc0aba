import { count, firstItems, OpavError, parseTask, type Task } from '@opav/protocol';
import { note } from '../view/terminal.ts';
import { readTaskFile } from './file.ts';
import { commitDirty, inspectRepo, isLocalPath } from './local-repo.ts';

export interface TaskOptions {
  repo?: string;
  file?: string;
  base?: string;
  branch?: string;
  id?: string;
  kind?: string;
  grant?: string[];
  pr?: boolean;
  includeDirty?: boolean;
}

const PATHS_SHOWN = 5;

async function withLocalRepo(task: Task, includeDirty: boolean | undefined): Promise<Task> {
  const { root, dirty } = await inspectRepo(task.repo, task.base);
  const startsAtHead = !task.base && !task.branch;
  if (includeDirty && !startsAtHead) {
    throw new OpavError('--include-dirty starts from the work tree, so it cannot go with a base or a branch; drop one');
  }
  if (dirty.length === 0) return { ...task, repo: root };
  const paths = `${count(dirty.length, 'path')}: ${firstItems(dirty, PATHS_SHOWN).join(', ')}`;
  if (!includeDirty) {
    const hint = startsAtHead ? '; --include-dirty takes them in' : '';
    note(`The work tree is dirty (${paths}). opav works from the last commit, without uncommitted changes${hint}`);
    return { ...task, repo: root };
  }
  note(`The uncommitted changes (${paths}) become the first commit of the branch`);
  return { ...task, repo: root, base: await commitDirty(root) };
}

/** The task that a file, the options and the words on the command line describe. The command line wins. */
export async function composeTask(words: string[], options: TaskOptions): Promise<Task> {
  const { file, includeDirty, repo, base, branch, id, kind, grant = [], pr } = options;
  if (!file && words.length === 0) throw new OpavError('Say what is to be done: give the task as text, or with --file');
  const fromFile = file ? await readTaskFile(file) : {};
  const added = pr ? [...grant, 'pull_request'] : grant;
  const grants = added.length > 0 ? [fromFile.grants ?? [], added].flat() : undefined;
  const deliver = pr ? 'pull_request' : undefined;
  const given = Object.entries({ repo, base, branch, id, kind, grants, deliver, task: words.join(' ') || undefined });
  const parsed = parseTask({
    repo: '.',
    ...fromFile,
    ...Object.fromEntries(given.filter(([, value]) => value !== undefined)),
  });
  if (!parsed.ok) throw new OpavError(parsed.reason);
  if (isLocalPath(parsed.task.repo)) return withLocalRepo(parsed.task, includeDirty);
  if (includeDirty)
    throw new OpavError('--include-dirty needs a local repository; drop it, or name a path with --repo');
  return parsed.task;
}
