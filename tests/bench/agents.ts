import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { startChild } from '../support/child.ts';
import { BUGGY_SH, makeRepo } from '../support/repo.ts';
import { scratch } from '../support/scratch.ts';
import { OPAV } from '../support/stack.ts';

export const PEERS = ['@openai/codex@0.182.0', '@earendil-works/pi-coding-agent@1.12.0'];
const PEERS_DIR = join(dirname(OPAV), '.tools/peers', PEERS.map((name) => basename(name)).join('+'));
const peer = (name) => join(PEERS_DIR, 'node_modules/.bin', name);

export function installPeers() {
  if (existsSync(peer('codex')) && existsSync(peer('pi'))) return;
  execFileSync('npm', ['install', '--prefix', PEERS_DIR, '--ignore-scripts', ...PEERS], { stdio: ['ignore', 2, 2] });
}

export const SAMPLE = {
  ...BUGGY_SH,
  'package.json': { name: 'sample', scripts: { test: 'sh test.sh' } },
};
export const echoes = (count) => Array.from({ length: count }, (_, index) => `echo ${100_001 + index}`);
/** The last step mends the sample, so that opav has a change to prove and a branch to deliver. */
export const mending = (count) => [...echoes(count - 1), "sed -i 's/ - / + /' add.sh"];
/** A chore that changes nothing is the same work for every agent. A fix is more for opav, which alone runs the tests. */
export const WORK = {
  chore: { commands: echoes(50), kind: 'chore' },
  fix: { commands: mending(50), kind: 'fix' },
};
export const modelSettings = ({ url }, price = '0,0') => ({
  OPAV_MODEL: 'compatible/scripted',
  OPAV_MODEL_URL: url,
  OPAV_MODEL_PRICE: price,
});

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** Each writes the agent's settings under `home`, and returns its command line and variables. */
const AGENTS = {
  codex(home, { url }, text) {
    const off = ['apps', 'plugins', 'remote_plugin', 'daemon_updates', 'in_app_updates'].map(
      (name) => `features.${name} = false`,
    );
    write(
      join(home, '.codex/config.toml'),
      `model = "scripted"
model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none" }
${off.join('\n')}
model_providers.scripted = { name = "scripted", base_url = "${url}", env_key = "BENCH_KEY", wire_api = "responses" }
`,
    );
    return [[peer('codex'), 'exec', '--sandbox', 'workspace-write', text], { BENCH_KEY: 'none' }];
  },
  pi(home, { url }, text) {
    const models = [{ id: 'scripted', contextWindow: 200_000 }];
    const scripted = { baseUrl: url, api: 'openai-completions', apiKey: 'none', models };
    write(join(home, '.pi/agent/models.json'), JSON.stringify({ providers: { scripted } }));
    const env = { PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' };
    return [[peer('pi'), '--provider', 'scripted', '--model', 'scripted', '-p', text], env];
  },
  opav(home, model, text, { kind, price }) {
    write(join(home, 'task.json'), JSON.stringify({ task: text, kind }));
    return [[OPAV, 'run', '--json', '--repo', '.', '--file', join(home, 'task.json')], modelSettings(model, price)];
  },
};

const homes = new Map();

/** Makes a new repository, and returns the way to run an agent in it. Runs with one `seat` share a home. */
export function prepareRun(agent, model, work, seat = 0) {
  const key = `${agent}-${seat}`;
  if (!homes.has(key)) homes.set(key, scratch(agent));
  const home = homes.get(key);
  const chat = model.chat(work.commands);
  const cwd = makeRepo(SAMPLE).path;
  const [[program, ...args], env] = AGENTS[agent](home, model, chat.text, work);
  // No agent gets the toolchains of whoever runs the benchmark.
  const bare = {
    HOME: home,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    SHELL: '/bin/bash',
    DO_NOT_TRACK: '1',
  };
  return async () => {
    const startedAt = performance.now();
    const child = startChild(program, args, { cwd, env: { ...bare, ...env } });
    const status = await child.exited;
    if (status !== 0)
      throw new Error(`${agent} exited with ${status}: ${child.stdout.slice(-600)}${child.stderr.slice(-600)}`);
    const [first] = chat.turns;
    return {
      wholeMs: performance.now() - startedAt,
      firstMs: first.arrivedAt - startedAt,
      firstBytes: first.bytes,
      steps: chat.steps(),
    };
  };
}
