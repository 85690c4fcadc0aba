import { globSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { ROOT } from '../places.ts';
import { sourcesHash } from './sources.ts';

const manifest = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8'));

/** Runs a module now and bundles the values it exports, so that what it needs to make them is not shipped. */
const macros: Plugin = {
  name: 'macros',
  setup(bundler) {
    bundler.onLoad({ filter: /(runner-script|\.macro)\.ts$/ }, async (file) => {
      const values = Object.entries(await import(pathToFileURL(file.path).href));
      return { contents: values.map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`).join('\n') };
    });
  },
};

const OPTIONS: BuildOptions = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  target: 'node26',
  mainFields: ['module', 'main'],
  // The root package's own dependencies cannot be bundled, but for zod, which is there for the library's types.
  // Native add-ons are all optional.
  external: [...Object.keys(manifest.dependencies).filter((name) => name !== 'zod'), '*.node'],
  define: { OPAV_VERSION: JSON.stringify(manifest.version), OPAV_BUILD: JSON.stringify(sourcesHash()) },
  plugins: [macros],
  logLevel: 'silent',
};

/** What bundled CommonJS packages expect to find. */
const COMMON_JS = `const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);
const __filename = import.meta.filename, __dirname = import.meta.dirname;`;
const AS_MODULE: BuildOptions = { ...OPTIONS, format: 'esm', banner: { js: COMMON_JS } };

/** The form that `loadScript` takes. */
const AS_SCRIPT: BuildOptions = {
  ...OPTIONS,
  format: 'cjs',
  banner: { js: '(function (module, exports, require, __filename, __dirname) { "use strict";' },
  footer: { js: '})' },
  supported: { 'dynamic-import': false },
  define: { ...OPTIONS.define, 'import.meta.url': '__filename' },
  minifyWhitespace: true,
  // Node prints the whole line at which an uncaught error was thrown.
  lineLimit: 200,
};

/** Large packages that few runs need. Each is a script of its own, read on first use. */
const SET_APART =
  /^(dockerode|@kubernetes\/client-node|undici|@pydantic\/genai-prices|@babel\/parser|yaml|prom-client)$/;

export const bundleLibrary = (entry: string, outdir: string) =>
  build({ ...AS_MODULE, splitting: true, entryPoints: [entry], outdir });

export const bundleSetup = (outfile: string) =>
  build({ ...AS_MODULE, entryPoints: ['scripts/setup/installed.ts'], outfile });

/** Moves the packages of SET_APART out of the scripts that import them. */
function setApart(outdir: string): Plugin {
  const built = new Map<string, Promise<unknown>>();
  return {
    name: 'set-apart',
    setup(bundler) {
      bundler.onResolve({ filter: SET_APART }, async ({ path: name, resolveDir }) => {
        const file = `./${name.replace('/', '+')}.js`;
        const stdin = { contents: `module.exports = require('${name}');`, resolveDir };
        await built.getOrInsertComputed(name, () => build({ ...AS_SCRIPT, stdin, outfile: path.join(outdir, file) }));
        return { path: file, external: true };
      });
    },
  };
}

const serving = (name: string) => `import { serve } from './services/cli/src/serve.ts';
import { start } from '@opav/${name}';
serve('${name}', start);`;

/** Each program is a script of its own, so that it loads nothing of the others'. opav.js picks one. */
export async function bundle(outdir: string): Promise<void> {
  const services = globSync('services/*/src/index.ts', { cwd: ROOT })
    .map((file) => file.split(path.sep)[1] as string)
    .filter((name) => name !== 'cli');
  const plugins = [macros, setApart(outdir)];
  const program = (name: string, source: BuildOptions) =>
    build({ ...AS_SCRIPT, ...source, plugins, outfile: path.join(outdir, `${name}.js`) });
  await Promise.all([
    ...services.map((name) => program(name, { stdin: { contents: serving(name), resolveDir: ROOT } })),
    program('cli', { entryPoints: ['services/cli/src/main.ts'] }),
    program('local-stack', { entryPoints: ['services/cli/src/stack/main.ts'] }),
    build({
      ...{ ...OPTIONS, format: 'cjs', entryPoints: { opav: 'scripts/build/entry.ts' }, outdir },
      define: { SERVICES: JSON.stringify(services.join()) },
    }),
  ]);
  await writeFile(path.join(outdir, 'package.json'), '{ "type": "commonjs" }\n');
}
