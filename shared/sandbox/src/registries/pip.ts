import { bareUrl, type PackageManager } from './package-manager.ts';

/** No command of pip names the host that serves its default index's files. */
const QUERY = `
import json
from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
o, _ = create_command("install").parse_args([])
print(json.dumps([o.index_url, o.extra_index_urls, o.trusted_hosts, o.cert, PyPI.file_storage_domain]))
`;

export const pip: PackageManager = {
  program: 'python3',
  settingsFiles: (home, env, prefix) => [
    ...[`${env.XDG_CONFIG_HOME || `${home}/.config`}/pip/pip.conf`, `${home}/.pip/pip.conf`],
    ...['/etc/pip.conf', '/etc/xdg/pip/pip.conf', `${prefix}/pip.conf`, env.PIP_CONFIG_FILE],
  ],
  variables: /^PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST)$/,
  significant: /index.url|^cert\b/im,
  async ask({ run }) {
    const { stdout } = await run(['-c', QUERY]);
    const [index, extra, trusted, cert, files] = JSON.parse(stdout) as [string, string[], string[], string?, string?];
    const [main, extras] = [bareUrl(index), extra.flatMap(bareUrl)];
    const variables = {
      PIP_INDEX_URL: main.join(),
      UV_DEFAULT_INDEX: main.join(),
      PIP_EXTRA_INDEX_URL: extras.join(' '),
      UV_INDEX: extras.join(' '),
      PIP_TRUSTED_HOST: trusted.join(' '),
    };
    return {
      urls: [...main, ...extras, `https://${files}`],
      variables: Object.fromEntries(Object.entries(variables).filter(([, value]) => value)),
      caFiles: cert ? [cert] : [],
    };
  },
};
