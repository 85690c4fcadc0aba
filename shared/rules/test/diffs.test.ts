import t from 'tap';
import { showDiff } from '../src/change/diffs.ts';
import { Redactor } from '../src/index.ts';

const side = (text) => ({ bytes: Buffer.from(text) });

t.test('a diff names its files as people write them', async (t) => {
  const changes = [
    { path: 'café 語.txt', before: side('one\n'), after: side('two\n') },
    { path: 'empty', after: side('') },
  ];
  t.equal(
    showDiff(changes, new Redactor({})),
    '--- a/café 語.txt\n+++ b/café 語.txt\n@@ -1,1 +1,1 @@\n-one\n+two\n--- /dev/null\n+++ b/empty\n',
  );
});
