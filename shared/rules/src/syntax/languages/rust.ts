import type { Node } from '@vscode/tree-sitter-wasm';
import { childrenOf, type Declaration, declare, field, forward, headOf, type Language, nameOf } from '../language.ts';

export const rust: Language = {
  path: /\.rs$/,
  grammar: 'rust',
  respell: (source) => source.replace(/\bsafe (?=fn |static )/g, ''),
  functions: ['function_item', 'closure_expression'],
  blocks: ['if_expression', 'for_expression', 'while_expression', 'loop_expression', 'match_expression'],
  // Nothing can import a program.
  unit: (path) =>
    /(?:^|\/)(?:src\/main\.rs$|src\/bin\/|(?<!src\/.*)build\.rs$)/.test(path)
      ? undefined
      : path.replace(/(?:\/mod)?\.rs$/, '.rs'),
  declarations: (root) => itemsOf(root, '', false),
};

/** `pub(crate)` and its kin are not public. */
const isPublic = (node: Node) =>
  childrenOf(node).some(({ type, text }) => type === 'visibility_modifier' && text === 'pub');

/** `inherits`: the items are as public as what holds them, as in a trait or an enum. */
function itemsOf(body: Node | undefined, prefix: string, inherits: boolean): Declaration[] {
  const items = childrenOf(body);
  const hidden = new Set(
    items.filter((item) => /^(?:struct|enum|trait)_item$/.test(item.type) && !isPublic(item)).map(nameOf),
  );
  return items.flatMap((item, at): Declaration[] => {
    if (item.type === 'impl_item') return implementation(item, prefix, hidden);
    if (item.type === 'macro_definition') {
      const attributes = items.slice(Math.max(0, at - 3), at).filter(({ type }) => type === 'attribute_item');
      return attributes.some(({ text }) => text.includes('macro_export')) ? [declare(`${nameOf(item)}!`)] : [];
    }
    if (!inherits && !isPublic(item)) return [];
    if (item.type === 'use_declaration')
      return usedNames(field(item, 'argument')).map((name) => forward(prefix + name, 'exported'));
    if (!nameOf(item)) return [];
    const name = prefix + nameOf(item);
    const inner = field(item, 'body');
    if (item.type === 'mod_item') return [declare(name, 'mod'), ...itemsOf(inner, `${name}.`, false)];
    if (inner?.type === 'ordered_field_declaration_list')
      return [declare(name, ...(inherits || /\bpub /.test(inner.text) ? [item] : headOf(item)))];
    const head = headOf(item, inner ?? field(item, 'value')).filter(({ type }) => type !== '=');
    const own = declare(name, ...head);
    // `mut` on a parameter is the body's business.
    own.signature = own.signature.replace(/(?<=[(,] )mut /g, '');
    return item.type === 'function_item'
      ? [own]
      : [own, ...itemsOf(inner, `${name}.`, inherits || item.type !== 'struct_item')];
  });
}

function implementation(item: Node, prefix: string, hidden: Set<string>): Declaration[] {
  const [type = '', trait] = ['type', 'trait'].map((name) => field(item, name)?.text.replace(/<.*/s, ''));
  if (hidden.has(type) || hidden.has(trait ?? '')) return [];
  if (!trait) return itemsOf(field(item, 'body'), `${prefix}${type}.`, false);
  return [declare(`${prefix}${type}.impl ${trait.replace(/^.*::/, '')}`)];
}

function usedNames(node: Node | undefined): string[] {
  if (!node) return [];
  if (node.type === 'use_list') return childrenOf(node).flatMap(usedNames);
  if (node.type === 'scoped_use_list') return usedNames(field(node, 'list'));
  if (node.type === 'use_wildcard') return [`* from ${node.text.replace(/^(?:self|crate)::|::\*$/g, '')}`];
  return [(field(node, 'alias') ?? field(node, 'name') ?? node).text];
}
