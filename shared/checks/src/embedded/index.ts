import type { Embedding } from './embedding.ts';
import { packageJson } from './package-json.ts';
import { rustTests } from './rust-tests.ts';
import { sections } from './sections.ts';

const EMBEDDINGS = [packageJson, sections, rustTests];

const SETTINGS_FILE =
  /(^|\/)(\.(eslintrc|eslintignore|mocharc|taprc|nycrc|c8rc|jshintrc|flake8|pylintrc|golangci|prettierignore|xo-config)[^/]*|(eslint|jest|vitest|ava|xo)\.(config|workspace)\.[^/]+|(ts|js)config[^/]*\.json|biome\.jsonc?|mocha\.opts|node\.config\.json|\.?(pytest|tox|mypy)\.ini|\.?(ruff|clippy|pytest)\.toml|\.cargo\/config(\.toml)?|\.mvn\/(maven|jvm)\.config|\.?[\w.-]*lint(rc|ignore|[.-]config\.\w+|\.(json|ya?ml|toml))|\.npmrc|\.opav\.json)$/;

/** Whether the whole file configures a test runner, a linter or a compiler. */
export const isSettingsFile = (path: string) => SETTINGS_FILE.test(path);

export const embeddingOf = (path: string): Embedding | undefined => EMBEDDINGS.find((each) => each.path.test(path));
