import type { Node } from '@vscode/tree-sitter-wasm';
import { oneLine } from '../text.ts';

/** Something that code elsewhere can use. A member is one of its own, so that adding one changes no other. */
export interface Declaration {
  /** Such as `Client` or `Client.send`. */
  name: string;
  /** What its users depend on, without the body, the comments and the layout. */
  signature: string;
  /** How it is written, for a person. */
  shown: string;
  /** It is defined in another file. `exported`: on purpose. `imported`: it merely stays reachable from this one. */
  forwarded?: 'exported' | 'imported';
}

export interface Language {
  path: RegExp;
  /** The name of its tree-sitter grammar. */
  grammar: string;
  /**
   * Puts syntax that is newer than the grammar in words that it knows, on the same lines. Otherwise valid code would
   * be reported as broken, and the declarations around it could be lost.
   */
  respell(source: string): string;
  /** The types of node in which nesting is counted afresh. */
  functions: string[];
  /** The types of node that are a level of nesting. */
  blocks: string[];
  declarations(root: Node, path: string): Declaration[];
  /** What a file's declarations belong to, if that is more than the file. `undefined` if they are not public. */
  unit?(path: string): string | undefined;
}

type Part = Node | string | null | undefined;

export const field = (node: Node | null | undefined, name: string) => node?.childForFieldName(name) ?? undefined;

export const nameOf = (node: Node | null | undefined) => field(node, 'name')?.text ?? '';

const isComment = (node: Node) => node.type.endsWith('comment');

/** The named children, without comments. */
export function childrenOf(node: Node | null | undefined): Node[] {
  return (node?.namedChildren ?? []).filter((child): child is Node => child !== null && !isComment(child));
}

export function fieldsOf(node: Node, name: string): Node[] {
  return node.childrenForFieldName(name).filter((child): child is Node => child?.isNamed === true);
}

/** The parts of `node` that come before its body or its value. */
export function headOf(node: Node, end = field(node, 'body')): Node[] {
  return node.children.filter(
    (child): child is Node => child !== null && child.endIndex <= (end?.startIndex ?? Infinity),
  );
}

export function declare(name: string, ...parts: Part[]): Declaration {
  const signature = parts
    .flatMap(tokensOf)
    .join(' ')
    .replaceAll("'", '"')
    // What a formatter adds and takes away.
    .replace(/[,;] (?=[)\]}>])| ?[,;]$|(?<=[=:(<] )\| /g, '');
  const written = parts.flatMap((part) =>
    typeof part === 'string' ? part : part && !isComment(part) ? part.text : [],
  );
  return { name, signature, shown: oneLine(written.join(' ').replace(/ (?=[(:<;])/g, ''), Infinity) };
}

export const forward = (name: string, forwarded: 'exported' | 'imported'): Declaration => ({
  name,
  signature: '',
  shown: '',
  forwarded,
});

/** It keeps a stack of its own, since a generated union of thousands of names is a tree as deep as that. */
function tokensOf(part: Part): string[] {
  if (typeof part === 'string') return part ? [part] : [];
  const tokens: string[] = [];
  const ahead = [part];
  while (ahead.length > 0) {
    const node = ahead.pop();
    if (!node || /comment$|^(?:marker_)?annotation$|^decorator$|^attribute_item$/.test(node.type)) continue;
    if (node.childCount === 0 || node.type.includes('string')) tokens.push(node.text);
    else for (const child of node.children.toReversed()) ahead.push(child);
  }
  return tokens;
}
