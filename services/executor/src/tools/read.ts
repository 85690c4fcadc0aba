import { readLines } from '@opav/rules';
import type { FileRead } from '@opav/sandbox';
import { fromRoot } from '../workbench/from-root.ts';
import { type Done, failed, type Tool } from './tool.ts';

/** The largest file that `read` and `edit` take into memory. */
export const MAX_TEXT_BYTES = 16 * 2 ** 20;

export const read: Tool<'read'> = {
  reach: 'nothing',
  inSandbox: true,
  async run(stint, { file, from, to }) {
    const { sandbox } = await stint.workbench();
    const found = await sandbox.readFile(file, MAX_TEXT_BYTES);
    if (found.kind !== 'file') return unusable(file, found);
    return {
      outcome: 'ok',
      output: readLines(found.bytes, { from, to }, stint.redactor),
      file: fromRoot(found.realPath),
    };
  },
};

export function unusable(file: string, found: Exclude<FileRead, { kind: 'file' }>): Done {
  switch (found.kind) {
    case 'missing':
      return failed(`${file} does not exist. Find the path with git ls-files or find.`);
    case 'directory':
      return failed(`${file} is a folder. List it with ls.`);
    case 'too_large':
      return failed(`${file} has ${found.size} bytes, which is too large for this tool. Use grep, head or sed.`);
    case 'unreadable':
      return failed(`${file} cannot be read: ${found.reason}`);
  }
}
