import { readFileSync } from 'node:fs';
import { PROXY_PORT } from '../layout.ts';
import { bareUrl, type PackageManager } from './package-manager.ts';

const MIRRORS_ALL = /<mirrorOf>([^<]*,)?\s*(external:)?\*/;

/** Maven takes no proxy from the environment. */
function settings(mirror?: string, of = '*'): Record<string, string> {
  const proxies = ['http', 'https'].map(
    (scheme) =>
      `<proxy><id>${scheme}</id><protocol>${scheme}</protocol><host>127.0.0.1</host><port>${PROXY_PORT}</port></proxy>`,
  );
  const url = mirror?.replaceAll('&', '&amp;');
  const mirrors = url ? `<mirror><id>mirror</id><mirrorOf>${of}</mirrorOf><url>${url}</url></mirror>` : '';
  return {
    '.m2/settings.xml': `<settings><proxies>${proxies.join('')}</proxies><mirrors>${mirrors}</mirrors></settings>\n`,
  };
}

export const maven: PackageManager = {
  program: 'mvn',
  settingsFiles: (home, _env, prefix) => [`${home}/.m2/settings.xml`, `${prefix}/conf/settings.xml`],
  variables: /^MAVEN_ARGS$/,
  // The stock settings hold a mirror in a comment, and one that only blocks plain http.
  significant: /<mirrorOf>\s*(\*|central|external:\*)/,
  homeFiles: settings(),
  /** Offline and with an empty local repository, Maven names the repository that it would have asked. */
  async ask({ run, folder, settingsFiles }) {
    const { stdout } = await run(['--offline', '--batch-mode', `-Dmaven.repo.local=${folder}`, 'probe:probe:1:probe']);
    const [, id, address] = /Cannot access (\S+) \((\S+)\) in offline mode/.exec(stdout) ?? [];
    const urls = bareUrl(address);
    const mirrorsAll = settingsFiles.some((file) => MIRRORS_ALL.test(readFileSync(file, 'utf8')));
    return { urls, homeFiles: settings(id === 'central' ? undefined : urls[0], mirrorsAll ? '*' : 'central') };
  },
};
