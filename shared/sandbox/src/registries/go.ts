import { bareUrl, type PackageManager } from './package-manager.ts';

const SETTINGS = ['GOPROXY', 'GOSUMDB', 'GOPRIVATE', 'GONOPROXY', 'GONOSUMDB'] as const;

export const go: PackageManager = {
  program: 'go',
  settingsFiles: (home, env) => [env.GOENV, `${env.XDG_CONFIG_HOME || `${home}/.config`}/go/env`],
  variables: new RegExp(`^(${SETTINGS.join('|')})$`),
  significant: /^GO(PROXY|SUMDB|PRIVATE|NOPROXY|NOSUMDB)=/m,
  async ask({ run }) {
    const { stdout } = await run(['env', '-json', ...SETTINGS], { GOTOOLCHAIN: 'local' });
    const reported = JSON.parse(stdout) as Record<(typeof SETTINGS)[number], string>;
    const clean = (list: string) => list.replace(/https?:\/\/[^,| ]+/g, (url) => bareUrl(url).join());
    const variables = { ...reported, GOPROXY: clean(reported.GOPROXY), GOSUMDB: clean(reported.GOSUMDB) };
    // GOSUMDB is `name`, `name+key` or `name+key url`.
    const checksums = variables.GOSUMDB.split(' ')[1] ?? variables.GOSUMDB.split('+')[0] ?? '';
    const places = [...variables.GOPROXY.split(/[,|]/), checksums].filter((place) => /[.:]/.test(place));
    const urls = places.flatMap((place) => bareUrl(place.includes('://') ? place : `https://${place}`));
    return { urls, variables };
  },
};
