import { applyEdit, clip } from '@opav/rules';
import { FileRefused } from '@opav/sandbox';
import { fromRoot } from '../workbench/from-root.ts';
import { MAX_TEXT_BYTES, unusable } from './read.ts';
import { failed, refused, succeeded, type Tool } from './tool.ts';

/** The whole of an edit is in its call. The record adds the context, and need not repeat a long text. */
const RECORDED_LENGTH = 2000;

export const edit: Tool<'edit'> = {
  reach: 'workspace',
  inSandbox: true,
  async run(stint, action) {
    const { sandbox } = await stint.workbench();
    const found = await sandbox.readFile(action.file, MAX_TEXT_BYTES);
    if (found.kind !== 'file' && found.kind !== 'missing') return unusable(action.file, found);
    const original = found.kind === 'file' ? found.bytes : undefined;
    const result = applyEdit(original, action);
    if (!result.ok) return refused(result.rule, result.message);
    try {
      await sandbox.writeFiles([{ path: found.realPath, bytes: result.content }]);
    } catch (error) {
      if (error instanceof FileRefused) return failed(`${action.file} cannot be written: ${error.message}`);
      throw error;
    }
    const file = fromRoot(found.realPath);
    const recorded = (text: string) => clip(stint.redactor.redact(text).text, RECORDED_LENGTH);
    const blocks = result.blocks.map(({ line, search, replace }) => ({
      line,
      search: recorded(search),
      replace: recorded(replace),
    }));
    const told = original
      ? `Edited ${file} near line ${blocks.map(({ line }) => line).join(', ')}.`
      : `Created ${file}.`;
    return { ...succeeded(told), file, edit: { file, blocks } };
  },
};
