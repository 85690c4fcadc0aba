import { posix } from 'node:path';
import type { Node } from '@vscode/tree-sitter-wasm';
import { childrenOf, type Declaration, declare, field, fieldsOf, type Language, nameOf } from '../language.ts';

/** The grammar knows type parameters only on a function, so a generic method's receiver is made a comment. */
const GENERIC_RECEIVER = /(?<=^func )\([^()/\n]*\)(?= [\p{L}\d_]+\[)/u;
/** Within a comment, the end of that one would end it early. */
const COMMENT_OR_LITERAL = /\/\/.*|\/\*[\s\S]*?(?:\*\/|(?![\s\S]))|`[^`]*`?|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/;
const RECEIVER_IN_CODE = new RegExp(`${COMMENT_OR_LITERAL.source}|(${GENERIC_RECEIVER.source})`, 'gmu');
/** The grammar gives `new` only types. It is made an ordinary call, unless its argument may be no expression. */
const NEW_OF_VALUE = /\bnew(?=\((?![\s*(]*(?:[\w.]*\[|(?:<-)?(?:chan|struct|interface|func)\b)))/g;

export const go: Language = {
  path: /\.go$/,
  grammar: 'go',
  respell: (source) =>
    source
      .replace(RECEIVER_IN_CODE, (text, receiver) => (receiver ? `/*${text}*/` : text))
      .replace(NEW_OF_VALUE, 'new_'),
  functions: ['function_declaration', 'method_declaration', 'func_literal'],
  blocks: ['if_statement', 'for_statement', 'expression_switch_statement', 'type_switch_statement', 'select_statement'],
  // The package is the unit, so a declaration may move between its files. Nothing outside can import `internal` or `main`.
  unit: (path) => (/(?:^|\/)internal\//.test(path) ? undefined : `${posix.dirname(path)}/`),
  declarations: (root) =>
    (childrenOf(root).some(({ text, type }) => type === 'package_clause' && text === 'package main')
      ? []
      : childrenOf(root)
    )
      .flatMap(declarationsOf)
      .filter(({ name }) => name.split('.').every((part) => /^\p{Lu}/u.test(part))),
};

function declarationsOf(node: Node): Declaration[] {
  switch (node.type) {
    case 'function_declaration':
    case 'method_declaration': {
      const receiver = receiverOf(node);
      const name = receiver ? `${receiver.replace(/^\*|\[.*/g, '')}.${nameOf(node)}` : nameOf(node);
      return [declare(name, receiver?.startsWith('*') ? '(pointer receiver)' : '', ...signatureOf(node))];
    }
    case 'type_spec':
    case 'type_alias':
      return typeDeclarations(node);
    case 'const_spec':
    case 'var_spec':
      return fieldsOf(node, 'name').map(({ text }) => declare(text, field(node, 'type')));
    case 'type_declaration':
    case 'const_declaration':
    case 'var_declaration':
    case 'var_spec_list':
      return childrenOf(node).flatMap(declarationsOf);
    default:
      return [];
  }
}

/** The receiver's type. That of a generic method is in the comment that `respell` made. */
function receiverOf(node: Node): string | undefined {
  const written = field(childrenOf(field(node, 'receiver'))[0], 'type')?.text;
  return written ?? /^\/\*\((?:[^\s[]+ )?(.+)\)\*\/$/.exec(node.child(1)?.text ?? '')?.[1];
}

function typeDeclarations(spec: Node): Declaration[] {
  const [name, type, parameters] = [nameOf(spec), field(spec, 'type'), field(spec, 'type_parameters')];
  if (type?.type !== 'struct_type' && type?.type !== 'interface_type') return [declare(name, parameters, type)];
  const members = childrenOf(type.type === 'struct_type' ? childrenOf(type)[0] : type).flatMap((member) => {
    if (member.type === 'method_elem') return [declare(`${name}.${nameOf(member)}`, ...signatureOf(member))];
    const memberType = field(member, 'type') ?? member;
    const names = fieldsOf(member, 'name').map(({ text }) => text);
    const embedded = memberType.text.replace(/^.*[.*]/, '');
    return (names.length > 0 ? names : [embedded]).map((item) => declare(`${name}.${item}`, memberType));
  });
  return [declare(name, parameters, type.type.replace('_type', '')), ...members];
}

function signatureOf(node: Node) {
  const result = field(node, 'result');
  // The names of results are the body's business.
  const results = (result?.type === 'parameter_list' ? childrenOf(result) : []).flatMap((item) =>
    Array.from({ length: fieldsOf(item, 'name').length || 1 }, () => field(item, 'type')),
  );
  return [field(node, 'type_parameters'), field(node, 'parameters'), ...(results.length > 0 ? results : [result])];
}
