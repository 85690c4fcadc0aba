import { bareUrl, type PackageManager } from './package-manager.ts';

export const npm: PackageManager = {
  program: 'npm',
  settingsFiles: (home, env, prefix) => [
    ...[`${home}/.npmrc`, `${prefix}/etc/npmrc`, '/etc/npmrc'],
    ...['userconfig', 'globalconfig'].map((key) => env[`npm_config_${key}`] ?? env[`NPM_CONFIG_${key.toUpperCase()}`]),
  ],
  variables: /^npm_config_(.*registry|cafile)$/i,
  significant: /(^|[_:\s])(registry|cafile)\s*=/im,
  async ask({ run }) {
    const config: Record<string, unknown> = JSON.parse((await run(['config', 'list', '--json'])).stdout);
    const registries = Object.entries(config)
      .filter(([key]) => /^(@[\w.-]+:)?registry$/.test(key))
      .flatMap(([key, value]) => bareUrl(value).map((url) => ({ key, url })));
    const main = bareUrl(config.registry).map((url) => url.replace(/\/$/, ''));
    const others = ['COREPACK_NPM_REGISTRY', 'YARN_REGISTRY', 'YARN_NPM_REGISTRY_SERVER'];
    return {
      urls: registries.map(({ url }) => url),
      homeFiles: { '.npmrc': registries.map(({ key, url }) => `${key}=${url}\n`).join('') },
      variables: Object.fromEntries(main.flatMap((url) => others.map((name) => [name, url]))),
      caFiles: typeof config.cafile === 'string' ? [config.cafile] : [],
    };
  },
};

/** Yarn 1 has a registry of its own, and writes it into its lock files. */
export const yarn: PackageManager = {
  program: 'yarn',
  settingsFiles: (home) => [`${home}/.yarnrc`],
  variables: /^YARN_REGISTRY$/,
  significant: /(?!)/,
  async ask({ run }) {
    const { stdout } = await run(['config', 'get', 'registry'], { COREPACK_ENABLE_NETWORK: '0' });
    return { urls: bareUrl(stdout.trim()) };
  },
};
