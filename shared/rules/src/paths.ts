const TEST =
  /(?:^|\/)(?:tests?|__tests__|__mocks__|__snapshots__|specs?|e2e|testdata|test[-_]data|(?:__)?fixtures?(?:__)?)\/|[._-](?:test|spec)s?(?:-d)?\.\w+$|(?:^|\/)(?:test_[^/]*|conftest)\.py$|(?:^|\/)tests?\.\w+$/i;
/** In these languages a spec is most often a thing that the program reads, except in a folder of specs at the root. */
const NO_SPECS = /\.(?:go|py|rs|java)$/;
const SPEC = /(?<=[/._-])specs?(?=\/|\.\w+$)/gi;
const JAVA_TEST = /(?:Tests?|IT)\.java$/;
const DOCS =
  /\.(?:md|mdx|markdown|rst|adoc)$|(?:^|\/)(?:README|CONTRIBUTING|CHANGELOG|CHANGES|LICEN[CS]E|NOTICE|AUTHORS)(?:\.txt)?$/i;
const DOCS_FOLDER = /(?:^|\/)docs?\//i;
/** There, `docs` is a module like any other. */
const SOURCE_FOLDER = /(?:^|\/)(?:src|lib|app|pkg|internal|cmd)\/(?:.*\/)?docs?\//i;
const LOCK =
  /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|go\.work\.sum|bun\.lockb|pylock(?:\.[^/.]+)?\.toml|[^/]+\.lock|[^/]*\.lockfile)$/;

/** Whether a path is a test, or data for one. */
export function isTestPath(path: string): boolean {
  const telling = NO_SPECS.test(path) ? path.replace(SPEC, 'x') : path;
  // Go knows one suffix, so only a folder makes any other file part of the tests.
  const isGoSource = path.endsWith('.go') && !path.endsWith('_test.go');
  return TEST.test(isGoSource ? telling.slice(0, telling.lastIndexOf('/') + 1) : telling) || JAVA_TEST.test(path);
}

export function isDocsPath(path: string): boolean {
  return DOCS.test(path) || (DOCS_FOLDER.test(path) && !SOURCE_FOLDER.test(path));
}

export function isLockFile(path: string): boolean {
  return LOCK.test(path);
}
