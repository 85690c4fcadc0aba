import type { Node } from '@vscode/tree-sitter-wasm';
import { childrenOf, type Declaration, declare, field, forward, headOf, nameOf } from '../language.ts';

const FUNCTION =
  /^(?:(?:generator_)?function(?:_\w+)?|arrow_function|method_definition|(?:abstract_)?method_signature)$/;
const CONTAINER = /^(?:(?:abstract_)?class(?:_declaration)?|interface_declaration|enum_declaration)$/;
const COMMONJS = /^(?:module\.exports|exports)(?:\.(?<name>[\w$]+))?$/;
/** How far names that stand for other names, and objects within objects, are followed. */
const DEEPEST = 4;

/** What a module gives to others, through `export` or through CommonJS. */
export function exportsOf(root: Node): Declaration[] {
  return new Module(root).exports();
}

class Module {
  readonly #statements: Node[];
  readonly #locals = new Map<string, Node[]>();
  /** What is assigned to the properties of a name, or of its prototype. */
  readonly #properties = new Map<string, { name: string; value: Node }[]>();

  constructor(root: Node) {
    this.#statements = childrenOf(root);
    for (const statement of this.#statements) {
      for (const node of declared(field(statement, 'declaration') ?? statement))
        this.#locals.getOrInsert(nameOf(node), []).push(node);
      for (const { target, value } of assignments(statement)) {
        const [, owner, name] = /^([\w$]+)(?:\.prototype)?\.([A-Za-z$][\w$]*)$/.exec(target) ?? [];
        if (owner && name) this.#properties.getOrInsert(owner, []).push({ name, value });
      }
    }
  }

  exports(): Declaration[] {
    return this.#statements.flatMap((statement) =>
      statement.type === 'export_statement' ? this.#exported(statement) : this.#assigned(statement),
    );
  }

  #exported(statement: Node): Declaration[] {
    const isDefault = statement.children.some((child) => child?.type === 'default' || child?.type === '=');
    const declaration = field(statement, 'declaration');
    const [first] = childrenOf(statement);
    if (isDefault) return this.#describe('default', declaration ?? field(statement, 'value') ?? first, 0);
    if (declaration) return declared(declaration).flatMap((node) => this.#describe(nameOf(node), node, 0));
    const source = field(statement, 'source');
    if (first?.type !== 'export_clause') {
      const name =
        first?.type === 'namespace_export' ? childrenOf(first)[0]?.text : `* from ${source?.text.slice(1, -1)}`;
      return [forward(name ?? '*', 'exported')];
    }
    return childrenOf(first).flatMap((specifier) => {
      const name = field(specifier, 'alias')?.text ?? nameOf(specifier);
      return source ? [forward(name, 'exported')] : this.#describe(name, field(specifier, 'name'), 0);
    });
  }

  #assigned(statement: Node): Declaration[] {
    const chain = assignments(statement);
    return chain.flatMap(({ target, value }) => {
      const match = COMMONJS.exec(target);
      if (!match || (target === 'exports' && chain.some((other) => other.target === 'module.exports'))) return [];
      if (match.groups?.name) return this.#describe(match.groups.name, value, 0);
      // In `var app = module.exports = {}`, what is later put on `app` is exported too.
      const aliases = chain.filter((other) => /^(?!exports$)[\w$]+$/.test(other.target));
      const all = [
        ...this.#describe('default', value, 0),
        ...aliases.flatMap((alias) => this.#added('default', alias.target, 0)),
      ];
      return all
        .filter(({ name, signature, forwarded }) => name !== 'default' || signature || forwarded)
        .map((item) => ({ ...item, name: item.name.replace(/^default\./, '') }));
    });
  }

  #describe(name: string, node: Node | undefined, depth: number): Declaration[] {
    if (!node || depth > DEEPEST) return [declare(name)];
    if (FUNCTION.test(node.type)) return [declare(name, ...signatureOf(node))];
    if (CONTAINER.test(node.type)) {
      const head = headOf(node).filter((part) => part.id !== field(node, 'name')?.id);
      return [declare(name, ...head), ...this.#members(name, field(node, 'body'), depth)];
    }
    const value = field(node, 'value');
    switch (node.type) {
      case 'identifier':
      case 'shorthand_property_identifier': {
        const locals = this.#locals.get(node.text) ?? [];
        const own = locals.flatMap((local) => this.#describe(name, local, depth + 1));
        return locals.length > 0 ? [...own, ...this.#added(name, node.text, depth)] : [forward(name, 'exported')];
      }
      case 'variable_declarator':
      case 'public_field_definition':
      case 'field_definition': {
        const type = field(node, 'type');
        return type ? [declare(name, ...modifiersOf(node), type)] : this.#describe(name, value, depth);
      }
      case 'pair':
        return this.#describe(name, value, depth);
      case 'as_expression':
      case 'satisfies_expression':
      case 'parenthesized_expression':
        return this.#describe(name, childrenOf(node)[0], depth);
      case 'object':
        // The entries of a table are its value. Only those of a module's own object, and methods, are declarations.
        return [
          declare(name),
          ...this.#members(name, node, depth).filter((item) => item.signature || /^default\.[^.]+$/.test(item.name)),
        ];
      case 'type_alias_declaration':
        if (value?.type !== 'object_type') return [declare(name, field(node, 'type_parameters'), '=', value)];
        return [declare(name, 'interface', field(node, 'type_parameters')), ...this.#members(name, value, depth)];
      case 'internal_module':
      case 'module':
        return exportsOf(field(node, 'body') ?? node).map((item) => ({ ...item, name: `${name}.${item.name}` }));
      case 'property_signature':
        return [declare(name, ...modifiersOf(node), field(node, 'type'))];
      case 'enum_assignment':
        return [declare(name, '=', value)];
      case 'call_signature':
      case 'construct_signature':
      case 'index_signature':
        return [declare(name, node)];
      default:
        return [/^require\(/.test(node.text) ? forward(name, 'exported') : declare(name)];
    }
  }

  #members(owner: string, body: Node | undefined, depth: number): Declaration[] {
    return childrenOf(body).flatMap((member) => {
      const key = field(member, 'name') ?? field(member, 'key') ?? field(member, 'property');
      const name = (key ?? (member.childCount === 0 ? member : undefined))?.text.replace(/^["']|["']$/g, '');
      const isPrivate = childrenOf(member).some(
        (part) => part.type === 'accessibility_modifier' && part.text === 'private',
      );
      if (isPrivate || /^[#_]/.test(name ?? '') || (!name && !member.type.endsWith('_signature'))) return [];
      return this.#describe(`${owner}.${name ?? '()'}`, member, depth + 1);
    });
  }

  #added(name: string, local: string, depth: number): Declaration[] {
    return (this.#properties.get(local) ?? []).flatMap((added) =>
      this.#describe(`${name}.${added.name}`, added.value, depth + 1),
    );
  }
}

/** The things with a name that a statement declares. */
function declared(statement: Node): Node[] {
  if (/^(?:lexical|variable|ambient)_declaration$|^expression_statement$/.test(statement.type)) {
    return childrenOf(statement).flatMap(declared);
  }
  return field(statement, 'name') ? [statement] : [];
}

/** The targets of `a = b = value` or `const a = b = value`. */
function assignments(statement: Node): { target: string; value: Node }[] {
  return childrenOf(statement).flatMap((start) => {
    const targets: string[] = [];
    let value: Node | undefined = start;
    while (value?.type === 'assignment_expression' || value?.type === 'variable_declarator') {
      targets.push(field(value, 'left')?.text ?? nameOf(value));
      value = field(value, 'right') ?? field(value, 'value');
    }
    return value ? targets.map((target) => ({ target, value })) : [];
  });
}

/** The same whether a function is written as a declaration, an arrow or a method. */
function signatureOf(node: Node): (Node | string | undefined)[] {
  const single = field(node, 'parameter');
  const parameters = single ? ['(', single, ')'] : [field(node, 'parameters')];
  return [...modifiersOf(node), field(node, 'type_parameters'), ...parameters, field(node, 'return_type')];
}

function modifiersOf(node: Node): string[] {
  return node.children.flatMap((child) =>
    child &&
    /^(?:async|static|get|set|readonly|protected|\*|\?)$/.test(child.text) &&
    child.id !== field(node, 'name')?.id
      ? child.text
      : [],
  );
}
