import t from 'tap';
import { publicApiChanges } from '../src/delivery/public-api.ts';
import { judgeCommit } from '../src/index.ts';
import { change, playTask } from './support.ts';

/** The compilers take each of these, and the grammars do not. */
const NEWER = {
  'a.py': [
    'lazy import json',
    'if a:\n    lazy from . import b\n    c = 1',
    'a = {**b for b in c}',
    'a = {\n    **b.get(1, {})\n    for b in c\n}',
  ],
  'a.go': [
    'func (l *List[E]) Map[U ~int | ~string](f func(E) U) {}',
    'var a = T{A: new("a"), B: new(f(1)), C: new(1 + 2)}',
  ],
  'a.rs': ['unsafe extern "C" { pub safe fn abs(a: i32) -> i32; safe static A: i32; }'],
  'A.java': [
    'import module java.base;',
    'class A { A(int a) { if (a < 0) throw new Error(); super(); } A() { int b = 1; this(b); } }',
  ],
  'a.js': [
    'import source a from "./a.wasm";',
    'import.source("./a.wasm");',
    'export { default } from "./a.json" with { type: "json" };',
  ],
  'a.ts': [
    'import defer * as a from "a";',
    'import.defer("a");',
    'async function f() { using a: A = g(); for (await using b of a) {} }',
  ],
};
/** These only resemble them. */
const OLDER = {
  'a.py': ['lazy = 1', 'from a.lazy import b', 'from lazy import lazy', 'a = {**b, "c": [d for d in e]}'],
  'a.go': ['var a, b, c, d = new([]int), new(map[A]B), new(struct{ A int }), new(*a.B[[]C, func()])'],
  'a.rs': ['fn safe() { let safe = 1; }'],
  'A.java': ['import module.a.B;', 'class A { A(B b) { b.super(); } A() { <B>this(null); } }'],
  'a.js': ['import source from "a";', 'import defer, * as a from "a";'],
};

t.test('valid syntax is not reported as broken', async (t) => {
  for (const [path, sources] of [NEWER, OLDER].flatMap(Object.entries)) {
    for (const source of sources)
      t.same((await playTask().change([change(path, '', `${source}\n`)])).notes, [], source);
  }
});

t.test("Go's generic methods are judged like any other", async (t) => {
  const source = 'package a\nfunc (l *List[E]) Map[U any](f func(E) U) { return }\n';
  const after = (old, now) => [change('a.go', source, source.replace(old, now))];
  t.match(await publicApiChanges(after('U any', 'U comparable')), [/List.Map changes .*U any.*U comparable/]);
  t.match(await publicApiChanges(after('*List', 'List')), [/List.Map changes/]);
  t.same(await publicApiChanges(after('Map', 'apply')), ['a.go: List.Map is removed']);
  t.same(await publicApiChanges(after('(l ', '(list ')), []);
  const changes = after('return', `${'for {'.repeat(5)}${'}'.repeat(5)}`);
  t.match(await judgeCommit({ state: {}, message: 'fix: mend the parser', changes }), { message: /Map has 5/ });
});

t.test('a generic method in a comment hides nothing after it', async (t) => {
  const source = 'package a\nvar b = "/*"\n/*\nfunc (l *L) Map[U any]() {}\nfunc B() {}\n*/\nfunc A() {}\n';
  const changes = [change('a.go', source, source.replace('A()', 'A(x int)'))];
  t.match(await publicApiChanges(changes), [/^a.go: A changes/]);
  t.same((await playTask().change(changes)).notes, []);
});

t.test('a default that unpacks a dictionary is shown as it is written', async (t) => {
  const changes = [change('a.py', 'def f(a={**b}): pass\n', 'def f(a={**c}): pass\n')];
  t.match(await publicApiChanges(changes), [/\{\*\*b\}.*\{\*\*c\}/]);
});

t.test('a function that takes up `using` is still exported', async (t) => {
  const source = 'export async function f() { for (const a of []) {} for (const b of []) {} }';
  const using = source.replace('const', 'using').replace('const', 'await using');
  t.same(await publicApiChanges([change('a.ts', source, using)]), []);
});
