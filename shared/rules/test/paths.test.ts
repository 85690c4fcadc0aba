import t from 'tap';
import { isDocsPath, isLockFile, isTestPath } from '../src/index.ts';

t.test('a module that is named docs is no documentation', async (t) => {
  for (const path of ['docs/conf.py', 'packages/a/docs/logo.svg', 'src/docs/README.md', 'CONTRIBUTING'])
    t.ok(isDocsPath(path), path);
  for (const path of ['src/docs/render.js', 'lib/doc/index.js', 'packages/a/src/api/docs/route.ts'])
    t.notOk(isDocsPath(path), path);
});

t.test('source that is named like a test is none, where its language says so', async (t) => {
  for (const path of [
    'pkg/pod_spec.go',
    'cmd/test.go',
    'pkg/spec/a.go',
    'src/spec/parser.py',
    'api_spec.py',
    'src/a_spec.rs',
  ])
    t.notOk(isTestPath(path), path);
  for (const path of [
    'pkg/spec/a_test.go',
    'a/testdata/b.go',
    'e2e/rig.go',
    'spec/a_spec.py',
    'a/spec/test_b.py',
    'a/spec/b.rb',
    'a.spec.ts',
    'a-test.js',
  ])
    t.ok(isTestPath(path), path);
});

t.test("Python's standard lock file is one", async (t) => {
  for (const path of ['pylock.toml', 'api/pylock.dev.toml']) t.ok(isLockFile(path), path);
  t.notOk(isLockFile('mypylock.toml'));
});
