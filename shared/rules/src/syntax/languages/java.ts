import type { Node } from '@vscode/tree-sitter-wasm';
import { childrenOf, type Declaration, declare, field, fieldsOf, headOf, type Language, nameOf } from '../language.ts';

export const java: Language = {
  path: /\.java$/,
  grammar: 'java',
  // The grammar takes `this()` and `super()` only as a first statement, and any other call anywhere.
  respell: (source) =>
    source.replace(/\bimport module /g, 'import ').replace(/\b(?<![.>] ?)(?:this|super)(?=\()/g, '$&_'),
  functions: ['method_declaration', 'constructor_declaration', 'compact_constructor_declaration', 'lambda_expression'],
  blocks: [
    'if_statement',
    'for_statement',
    'enhanced_for_statement',
    'while_statement',
    'do_statement',
    'switch_expression',
    'try_statement',
    'try_with_resources_statement',
  ],
  declarations: (root) => membersOf(root, '', false),
};

/** `implicit`: members are public unless they say otherwise, as in an interface. */
function membersOf(body: Node | undefined, prefix: string, implicit: boolean): Declaration[] {
  return childrenOf(body).flatMap((member): Declaration[] => {
    if (member.type === 'enum_body_declarations') return membersOf(member, prefix, false);
    if (member.type === 'enum_constant') return [declare(prefix + nameOf(member))];
    const written = childrenOf(member).find(({ type }) => type === 'modifiers')?.children ?? [];
    const modifiers = written.flatMap((word) =>
      word && /^(?:public|protected|private|static|final|abstract|sealed)$/.test(word.type) ? word.type : [],
    );
    const isPublic = implicit
      ? !modifiers.includes('private')
      : modifiers.includes('public') || modifiers.includes('protected');
    if (!isPublic) return [];
    const variables = fieldsOf(member, 'declarator');
    if (variables.length > 0)
      return variables.map((item) => declare(prefix + nameOf(item), ...modifiers.sort(), field(member, 'type')));
    const name = prefix + nameOf(member);
    const own = declare(name, ...modifiers.sort(), ...headOf(member).filter(({ type }) => type !== 'modifiers'));
    // `final` on a parameter is the body's business.
    own.signature = own.signature.replace(/(?<=[(,] )final /g, '');
    const inner = field(member, 'body');
    const holdsMembers = inner?.type.endsWith('_body') && inner.type !== 'constructor_body';
    return holdsMembers ? [own, ...membersOf(inner, `${name}.`, /^(?:interface|annotation)/.test(member.type))] : [own];
  });
}
