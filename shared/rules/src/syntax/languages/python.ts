import type { Node } from '@vscode/tree-sitter-wasm';
import {
  childrenOf,
  type Declaration,
  declare,
  field,
  fieldsOf,
  forward,
  headOf,
  type Language,
  nameOf,
} from '../language.ts';

/** Definitions under these still belong to the module or class around them. */
const TRANSPARENT = /^(?:if_statement|try_statement|block|(?:elif|else|except|finally)_clause|expression_statement)$/;
const PRIVATE = /(?:^|\.)_(?!_\w+__(?:\.|$))/;

const LAZY_IMPORT = /(?<![\w.]|from )lazy (?=import |from )/g;
/** `{**a for a in b}` becomes a comprehension with a key. */
const UNPACKING_COMPREHENSION = /(\{\s*)\*\*(?=(?:[^{}]|\{[^{}]*\}){1,300}?\bfor\b)/g;

export const python: Language = {
  path: /\.pyi?$/,
  grammar: 'python',
  respell: (source) => source.replace(LAZY_IMPORT, '').replace(UNPACKING_COMPREHENSION, '$1 0:'),
  functions: ['function_definition', 'lambda'],
  blocks: ['if_statement', 'for_statement', 'while_statement', 'try_statement', 'match_statement'],
  unit: (path) =>
    /(?:^|\/)(?:setup|noxfile|__main__)\.py$/.test(path) ? undefined : path.replace(/(?:\/__init__)?\.py$/, '.py'),
  declarations(root, path) {
    const listed = listedNames(root);
    return definitions(root, '').flatMap((item) => {
      const [top = ''] = item.name.split('.');
      if (!item.forwarded) {
        // A variable in lower case, such as `logger`, is the module's own business unless it is listed.
        const isVariable = item.signature.startsWith('=') && /^[a-z_]+$/.test(item.name);
        const isPublic = listed ? listed.has(top) : !PRIVATE.test(top) && !isVariable;
        return isPublic && !PRIVATE.test(item.name.slice(top.length)) ? [item] : [];
      }
      const isMeant = listed ? listed.has(top) : path.endsWith('__init__.py') && item.forwarded === 'exported';
      return [forward(item.name, isMeant && !PRIVATE.test(top) ? 'exported' : 'imported')];
    });
  },
};

/** The names in `__all__`, if there is one. */
function listedNames(root: Node): Set<string> | undefined {
  const lists = childrenOf(root).filter(({ text }) => text.startsWith('__all__'));
  const names = lists.flatMap(({ text }) => text.match(/(?<=["'])\w+(?=["'])/g) ?? []);
  return names.length > 0 ? new Set(names) : undefined;
}

function definitions(parent: Node | undefined, prefix: string): Declaration[] {
  return childrenOf(parent).flatMap((child): Declaration[] => {
    const node = field(child, 'definition') ?? child;
    const name = prefix + nameOf(node);
    if (TRANSPARENT.test(node.type)) return definitions(node, prefix);
    switch (node.type) {
      case 'function_definition': {
        const kinds = childrenOf(child).filter(({ text }) => /^@(?:property|staticmethod|classmethod)$/.test(text));
        return [declare(name, ...kinds.map(({ text }) => text), ...headOf(node))];
      }
      case 'class_definition':
        return [declare(name, ...headOf(node)), ...definitions(field(node, 'body'), `${name}.`)];
      case 'assignment': {
        const target = field(node, 'left');
        const isNamed = target?.type === 'identifier' && !target.text.startsWith('__');
        return isNamed ? [declare(prefix + target.text, '=', prefix && field(node, 'type'))] : [];
      }
      case 'import_from_statement': {
        const source = field(node, 'module_name')?.text ?? '';
        const names = fieldsOf(node, 'name').map((item) => (field(item, 'alias') ?? item).text);
        return (names.length > 0 ? names : [`* from ${source}`]).map((item) =>
          forward(item, source.startsWith('.') ? 'exported' : 'imported'),
        );
      }
      default:
        return [];
    }
  });
}
