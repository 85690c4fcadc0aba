import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bareUrl, type PackageManager } from './package-manager.ts';

const MANIFEST = '[package]\nname = "probe"\nversion = "0.0.0"\n[lib]\npath = "lib.rs"\n[dependencies]\ncfg-if = "1"\n';

export const cargo: PackageManager = {
  program: 'cargo',
  settingsFiles: (home, env) => ['config.toml', 'config'].map((name) => join(env.CARGO_HOME || `${home}/.cargo`, name)),
  variables: /^CARGO_(SOURCE|REGISTRIES_CRATES_IO)_/,
  significant: /replace-with/,
  /** Stable cargo cannot print its settings, but it names the index that it fails to reach. */
  async ask({ run, folder, settingsFiles, configured }) {
    writeFileSync(join(folder, 'Cargo.toml'), MANIFEST);
    const indexes = join(folder, 'home/registry/index');
    mkdirSync(indexes, { recursive: true });
    const args = [...settingsFiles.flatMap((file) => ['--config', file]), 'generate-lockfile'];
    const fresh = { CARGO_HOME: join(folder, 'home'), CARGO_NET_RETRY: '0', RUSTUP_AUTO_INSTALL: '0' };
    const { stderr } = await run(['--config', 'http.proxy="none://none"', ...args], fresh);
    const [index] = bareUrl(/failed to download from `(\S+\/)config\.json`/.exec(stderr)?.[1]);
    if (!index) return { urls: [] };

    // The index itself says where the crates are.
    await run(args, fresh);
    const downloads = readdirSync(indexes).map((name) => readFileSync(join(indexes, name, 'config.json'), 'utf8'));
    if (downloads.length === 0) throw new Error('the index could not be reached');
    const mirror = `[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "sparse+${index}"\n`;
    return {
      urls: [index, ...downloads.flatMap((text) => bareUrl(JSON.parse(text).dl))],
      ...(configured && { homeFiles: { '.cargo/config.toml': mirror } }),
    };
  },
};
