import { createRequire } from 'node:module';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import { textOf } from '../text.ts';
import type { Language } from './language.ts';
import { go } from './languages/go.ts';
import { java } from './languages/java.ts';
import { javascript, tsx, typescript } from './languages/javascript.ts';
import { python } from './languages/python.ts';
import { rust } from './languages/rust.ts';

const LANGUAGES = [javascript, typescript, tsx, python, go, rust, java];
const NOT_OURS = /(?:^|\/)(?:node_modules|vendor|third_party|dist|\.yarn)\/|\.min\.js$/;

/** A larger source file is not parsed: nobody wrote it by hand, and its tree would hold up every other task. */
export const LARGEST_SOURCE = 1 << 20;

let runtime: Promise<typeof TreeSitter> | undefined;
const parsers = new Map<string, Promise<TreeSitter.Parser>>();

/** The language of a source file of the project's own. */
export function languageOf(path: string): Language | undefined {
  return NOT_OURS.test(path) ? undefined : LANGUAGES.find((language) => language.path.test(path));
}

/** What `read` makes of a file's syntax tree, which lasts only as long as that call. */
export async function readTree<Result>(
  language: Language,
  bytes: Uint8Array,
  read: (root: TreeSitter.Node) => Result,
): Promise<Result> {
  const parser = parsers.getOrInsertComputed(language.grammar, loadParser);
  const tree = (await parser).parse(language.respell(textOf(bytes)));
  if (!tree) throw new Error(`The ${language.grammar} grammar is not loaded`);
  try {
    return read(tree.rootNode);
  } finally {
    tree.delete();
  }
}

/** The package stays outside the bundle, next to its grammars, and is loaded when a source file first changes. */
async function loadParser(grammar: string): Promise<TreeSitter.Parser> {
  const load = createRequire(import.meta.url);
  runtime ??= (async () => {
    const library: typeof TreeSitter = load('@vscode/tree-sitter-wasm');
    await library.Parser.init();
    return library;
  })();
  const { Parser, Language } = await runtime;
  return new Parser().setLanguage(
    await Language.load(load.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`)),
  );
}
