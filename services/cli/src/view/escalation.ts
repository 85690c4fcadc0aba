import { detailText, type Escalation, inert, safeLine } from '@opav/protocol';
import { diffLines } from './diff.ts';
import { dim, paint } from './terminal.ts';

/** A person decides on these, so no detail is shortened. */
function detailLines(name: string, value: unknown): string[] {
  const text = detailText(value);
  if (!text) return [];
  const lines = name === 'diff' ? diffLines(text) : inert(text.trimEnd()).split('\n');
  const label = `  ${dim(`${safeLine(name)}:`)}`;
  return lines.length === 1 ? [`${label} ${lines[0]}`] : [label, ...lines.map((line) => `    ${line}`)];
}

export function escalationLines({ id, trigger, summary, details }: Escalation): string[] {
  return [
    `${paint(['bold', 'yellow'], `? ${id}`)} ${dim(`(${trigger})`)} ${safeLine(summary)}`,
    ...Object.entries(details).flatMap(([name, value]) => detailLines(name, value)),
  ];
}
