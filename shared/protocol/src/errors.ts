import type * as z from 'zod';

/** A fault that trying again will not mend. Its message is one line for a person: the cause, then the remedy. */
export class OpavError extends Error {
  override name = 'OpavError';
}

/** The same, for a fault that a mishap can cause too, such as a killed sandbox. It fails a task only if it comes back. */
export class Setback extends OpavError {}

/** There is no room for the work now, and there will be once other work ends. The task waits, however long. */
export class NoRoom extends Error {
  override name = 'NoRoom';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const ISSUES_SHOWN = 5;

/** One line that names each field at fault and the cause. */
export function describeIssues(error: z.ZodError): string {
  const shown = error.issues.slice(0, ISSUES_SHOWN).map(describeIssue);
  const more = error.issues.length - shown.length;
  return shown.join('; ') + (more > 0 ? `; and ${more} more` : '');
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const field = (path: PropertyKey[]) => path.map(String).join('.').slice(0, 100);
  if (issue.code === 'unrecognized_keys') {
    const names = issue.keys.slice(0, ISSUES_SHOWN).map((key) => JSON.stringify(field([...issue.path, key])));
    return `unknown field ${names.join(', ')} (remove it or mend its spelling)`;
  }
  const missing = issue.code === 'invalid_type' && issue.message.endsWith('received undefined');
  // YAML takes a commit such as 1234567, or the command `true`, for something other than text.
  const hint = /expected string, received (number|boolean)$/.test(issue.message) ? ' (put it in quotes)' : '';
  const cause = missing ? 'is required' : issue.message + hint;
  return issue.path.length > 0 ? `${field(issue.path)}: ${cause}` : cause;
}
