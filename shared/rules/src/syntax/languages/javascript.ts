import type { Language } from '../language.ts';
import { exportsOf } from './javascript-exports.ts';

export const javascript: Language = {
  path: /\.(?:[cm]?js|jsx)$/,
  grammar: 'javascript',
  respell: (source) =>
    source
      .replace(/^export type \*/gm, 'export *')
      .replace(/\bimport(?: defer(?= \*)| source(?= [\w$]+ from\b)|\.(?:defer|source)(?=\())/g, 'import')
      .replace(/( from ['"][^'"\n]*['"]) with \{[^{}\n]*\}/g, '$1')
      .replace(/\b(?:await )?using(?= [\w$]+(?::| of ))/g, 'const'),
  functions: [
    'function_declaration',
    'function_expression',
    'generator_function_declaration',
    'generator_function',
    'arrow_function',
    'method_definition',
  ],
  blocks: [
    'if_statement',
    'for_statement',
    'for_in_statement',
    'while_statement',
    'do_statement',
    'switch_statement',
    'try_statement',
  ],
  declarations: exportsOf,
  // A tool's settings are exported too, but nothing builds on them. An import finds a file whatever its extension.
  unit: (path) => (/(?:\.conf(?:ig)?|(?:^|\/)\.\w+rc)\.\w+$/.test(path) ? undefined : path.replace(/\.[jt]sx?$/, '')),
};

export const typescript: Language = { ...javascript, path: /\.[cm]?ts$/, grammar: 'typescript' };
export const tsx: Language = { ...javascript, path: /\.tsx$/, grammar: 'tsx' };
