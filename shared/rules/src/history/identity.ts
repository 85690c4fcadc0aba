import { type Action, digest } from '@opav/protocol';
import type { Workspace } from '../facts.ts';
import { type Command, UNKNOWN } from '../shell/command.ts';
import { ownInvocations } from '../shell/kinds.ts';
import { oneLine } from '../text.ts';

/** A digest that is the same for the same action, however a command is spaced, quoted or handed to `sh -c`. */
export function actionId(action: Action, command: Command | undefined, workspace: Workspace): string {
  if (action.action !== 'shell' || !command) return digest(JSON.stringify({ ...action, step: 0, purpose: '' }));
  // Setting a variable of the shell's own does nothing but through the words that it then appears in, and `cd` shows
  // in the folder of what follows.
  const matters = ({ program, words }: Command['invocations'][number]) =>
    (program !== '' && program !== 'cd') ||
    words.length === 0 ||
    words.some((word) => word.replace(/=.*/s, '') in workspace.env);
  const runs = ownInvocations(command).filter(matters);
  const spelled = JSON.stringify(
    runs.map(({ words, cwd, redirects, stdin }) => [words, cwd, redirects, stdin === UNKNOWN || stdin]),
  );
  // The words do not show whether a pattern was quoted, nor what a test or a negation does.
  const isPlain = runs.length === 1 && !spelled.includes('\\u0000') && !/[*?[{!]|\(\(/.test(command.text);
  const shape = isPlain ? '' : command.text.replace(/[\s;]+/g, ' ').trim();
  return digest(JSON.stringify([spelled, shape, action.background || command.detaches]));
}

/** The action in a few words. */
export function labelOf(action: Action, command: Command | undefined): string {
  if (action.action === 'shell')
    return oneLine(action.command, 120).replace(/ ?&$/, '') + (action.background || command?.detaches ? ' &' : '');
  if (action.action === 'edit') return oneLine(`edit ${action.file}: ${action.replace ?? action.blocks}`, 120);
  return action.action === 'read' ? oneLine(`read ${action.file}`, 120) : action.action;
}

/** `text` without what differs from one run to the next: times, ids, addresses, line numbers and temporary paths. */
export function steady(text: string): string {
  return text
    .replace(/(?:\/[\w.-]{0,20}tmp|\/var\/folders)[\w.-]{0,60}\/[^\s:'")]+/g, '/tmp')
    .replace(/\d{4}-\d\d-\d\d[T _][\d:_.]+Z?|\b\d\d?:\d\d:\d\d(?:[.,]\d+)?/g, '#')
    .replace(
      /\b(?:0x[\da-f]+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-f]*\d)[\da-f]{7,}|\d{4,}(?:\.\d+)?)\b/gi,
      '#',
    )
    .replace(/\b\d+(?:\.\d+)? ?(?:[mµn]?s|sec(?:ond)?s?)\b|(?<=duration_ms:? )[\d.]+/g, '#')
    .replace(/\(\d+\)(?= panicked at)/g, '(#)')
    .replace(/(?<=\.\w{1,5}[:(])\d+(?:[:,]\d+)?|(?<=\b(?:line|pid|id|port|attempt|process)[ =:#]{1,2})\d+/gi, '#');
}
