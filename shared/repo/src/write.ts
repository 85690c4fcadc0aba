import { readSettings } from '@opav/protocol';
import * as z from 'zod';
import { type CommitDraft, commitStream } from './fast-import.ts';
import { lines } from './git.ts';
import type { Mirror } from './mirror.ts';

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
const SCRATCH_REF = 'refs/scratch';

const settings = {
  OPAV_GIT_AUTHOR: z
    .string()
    .regex(/^[^<>\n]+ <[^<>\n]+>$/, 'must be like: Name <address>')
    .default('opav <opav@localhost>'),
};

function authorOf(mirror: Mirror): string {
  return readSettings(settings, mirror.env).OPAV_GIT_AUTHOR;
}

/** Stores a commit in the mirror. No ref points at it. */
export async function writeCommit(mirror: Mirror, draft: Omit<CommitDraft, 'author'>) {
  const message = `${draft.message.replaceAll('\0', '').replaceAll('\r\n', '\n').trim()}\n`;
  const input = Buffer.concat([
    commitStream(SCRATCH_REF, { ...draft, message, author: authorOf(mirror) }),
    // Resetting the ref to nothing keeps fast-import from writing it.
    Buffer.from(`get-mark :1\nls :1 ""\nreset ${SCRATCH_REF}\n\n`),
  ]);
  const [commit = '', root = ''] = lines(await mirror.git(['fast-import', '--quiet'], input));
  return { commit, tree: root.match(/[0-9a-f]{40}/)?.[0] ?? EMPTY_TREE };
}
