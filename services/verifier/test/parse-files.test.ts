import { spawnSync } from 'node:child_process';
import t from 'tap';
import { needs } from '../../../tests/support/needs.ts';
import { parseFiles } from '../src/run/parse-files.ts';

const bench = {
  async capture(script, { input }) {
    const { status, stderr } = spawnSync('bash', ['-c', script], { input });
    return { exitCode: status, stderr };
  },
};

const parses = async (path, text) =>
  (await parseFiles([{ path, after: { mode: '100644', bytes: Buffer.from(text) } }], bench)).length === 0;

t.test('TypeScript', async (t) => {
  for (const [text, valid] of [
    ['export @dec class A { constructor(@Inject() a) {} }', true],
    ['export default @dec class {}', true],
    ['@dec export class A {}', true],
    ['import a from "./a.json" assert { type: "json" };', true],
    ['import defer * as a from "a"; import.defer("b");', true],
    ['import source a from "./a.wasm"; import.source("./b.wasm");', true],
    ['import defer { a } from "a";', false],
    ['export @dec const a = 1;', false],
    ['import a from "./a.json" assert { type };', false],
  ]) {
    t.equal(await parses('a.ts', text), valid, text);
  }
});

t.test('Rust of either edition', needs('rustfmt'), async (t) => {
  for (const [text, valid] of [
    ['fn a(b: Option<u8>) { if let Some(c) = b && c > 1 {} }', true],
    ['fn gen() {}', true],
    ['fn a( {}', false],
  ]) {
    t.equal(await parses('a.rs', text), valid, text);
  }
});
