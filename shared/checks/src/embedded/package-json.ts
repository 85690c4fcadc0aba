import { parseLoosely } from '../tree.ts';
import type { Embedding } from './embedding.ts';

type Json = Record<string, unknown> & { scripts: Record<string, string> };

const SETTINGS = 'ava c8 eslintConfig eslintIgnore jest mocha nyc prettier standard tap xo'.split(' ');
/** They run in every set-up, and could rewrite a runner. */
export const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepublish', 'prepare'];
const SCRIPT = 'scripts.';

const read = (text: string) => parseLoosely<Json>(text, JSON.parse);

export const packageJson: Embedding = {
  path: /(^|\/)package\.json$/,
  holds: 'settings',
  parts(text, commands) {
    const json = read(text);
    const scripts = json.scripts ?? {};
    return Object.fromEntries([
      ...SETTINGS.filter((key) => key in json).map((key) => [key, JSON.stringify(json[key])]),
      ...scriptsReached(scripts, [...commands, 'test lint', ...INSTALL_SCRIPTS]).map((name) => [
        SCRIPT + name,
        scripts[name],
      ]),
    ]);
  },
  graft(host, donor, names) {
    const [json, given] = [read(host), read(donor)];
    const scripts: Record<string, string | undefined> = { ...json.scripts };
    for (const name of names) {
      if (name.startsWith(SCRIPT)) scripts[name.slice(SCRIPT.length)] = given.scripts?.[name.slice(SCRIPT.length)];
      else json[name] = given[name];
    }
    return `${JSON.stringify({ ...json, scripts }, null, 2)}\n`;
  },
};

/** The scripts that the commands name, and those that these name in turn. */
function scriptsReached(scripts: Record<string, string>, commands: readonly string[]): string[] {
  const reached = new Set<string>();
  const texts = [...commands];
  for (const text of texts) {
    const words = text.split(/[^\w:.*-]+/).flatMap((word) => [word, `pre${word}`, `post${word}`]);
    const names = (name: string) =>
      words.some((word) => (/.\*$/.test(word) ? name.startsWith(word.replace(/\*+$/, '')) : name === word));
    for (const name of Object.keys(scripts).filter((each) => !reached.has(each) && names(each))) {
      reached.add(name);
      texts.push(String(scripts[name]));
    }
  }
  return [...reached];
}
