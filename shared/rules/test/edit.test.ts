import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import t from 'tap';
import { parseBlocks } from '../src/edit/blocks.ts';
import { applyEdit } from '../src/index.ts';
import { SEEDED } from './support.ts';

const block = (search, replace) => `<<<<<<< SEARCH\n${search}=======\n${replace}>>>>>>> REPLACE\n`;
const apply = (text, edit) => applyEdit(text === undefined ? text : Buffer.from(text), { file: 'a.txt', ...edit });

t.test('edits that apply', async (t) => {
  const cases = [
    ['fields', 'a b c', { search: 'b', replace: '$& $1' }, 'a $& $1 c'],
    ['a new file', undefined, { search: '', replace: 'new\n' }, 'new\n'],
    ['a deletion', 'a\nb\nc\n', { blocks: block('b\n', '') }, 'a\nc\n'],
    [
      'several blocks',
      'a\nb\n',
      { blocks: `a.txt\n\`\`\`\n${block('a\n', 'x\n')}${block('b\n', 'y\n')}\`\`\`` },
      'x\ny\n',
    ],
    ['no final newline', 'a\nb', { blocks: block('b\n', 'c\n') }, 'a\nc'],
    [
      'marker lines in the file',
      'Title\n=======\n',
      { search: 'Title\n=======', replace: 'T\n=======' },
      'T\n=======\n',
    ],
    ['LF in a CRLF file', 'a\r\nb\r\n', { search: 'a\nb', replace: 'a\nx\nb' }, 'a\r\nx\r\nb\r\n'],
    ['CRLF in an LF file', 'a\nb\n', { blocks: block('a\n', 'x\ny\n').replaceAll('\n', '\r\n') }, 'x\ny\nb\n'],
    ['mixed endings', 'a\r\nb\nc\r\n', { search: 'a\nb\nc', replace: 'x\nb\nc' }, 'x\r\nb\nc\r\n'],
    ["a makefile's tabs", 'a:\n\tone\n\ttwo\n', { search: 'one', replace: '1' }, 'a:\n\t1\n\ttwo\n'],
    ['a rewrite keeps the BOM', '\uFEFFa\r\n', { search: '', replace: 'b\n' }, '\uFEFFb\r\n'],
  ];
  for (const [name, before, edit, after] of cases) t.equal(apply(before, edit).content?.toString(), after, name);
});

t.test('edits that are refused, with what to do instead', async (t) => {
  const cases = [
    ['x\ny\nx\n', { search: 'x', replace: '' }, /2 times.*lines 1, 3/],
    ['aaa', { search: 'aa', replace: '' }, /2 times/],
    ['if (a) {\n\treturn b;\n}\n', { search: '  return b;', replace: '' }, /2\t\treturn b;/],
    ['a\nb\n', { blocks: block('a\n', 'x\n') + block('z\n', '') }, /No block was applied. Block 2 of 2/],
    ['a\n', { blocks: block('a\n=======\n', 'b\n') }, /`search` and `replace`/],
    ['a\n', { blocks: '<<<<<<< SEARCH\na\n=======\n' }, /no ">>>>>>> REPLACE"/],
    ['a\n', { search: 'a' }, /Give either/],
    [undefined, { search: 'a', replace: 'b' }, /does not exist/],
    [Buffer.from('a\n', 'utf16le'), { search: 'a', replace: 'b' }, /UTF-16/],
    [Buffer.from('caf\xE9', 'latin1'), { search: 'caf', replace: '日' }, /not UTF-8/],
  ];
  for (const [before, edit, message] of cases) t.match(apply(before, edit), { ok: false, message });
});

t.test('a block is recorded with two lines of context on each side', async (t) => {
  t.same(apply('1\n2\n3\nx = 4\n5\n6\n7\n', { search: '4', replace: 'four' }).blocks, [
    { line: 2, search: '2\n3\nx = 4\n5\n6\n', replace: '2\n3\nx = four\n5\n6\n' },
  ]);
  t.same(apply('1\n2\n', { search: '1', replace: '0' }).blocks, [{ line: 1, search: '1\n2\n', replace: '0\n2\n' }]);
});

const text = (...more) => fc.string({ unit: fc.constantFrom('a', 'b', ' ', '\t', '\n', '\r\n', 'é', 'ÿ', ...more) });
const plain = (bytes) => bytes.toString('latin1').replaceAll('\r\n', '\n');

t.test('an edit changes no byte outside its match', async (t) => {
  const file = fc.record({
    name: fc.string({ unit: 'grapheme', minLength: 1 }),
    encoding: fc.constantFrom('utf8', 'latin1'),
    bom: fc.boolean(),
    parts: fc.tuple(text('\r', '=======\n'), text(), text('\r', '$&')),
    replace: text('$&'),
  });
  const property = fc.property(file, ({ name, encoding, bom, parts, replace }) => {
    // Only the match holds `<`, so it is unique, and only the model's copy of it has lost its carriage returns.
    const [head, match, tail] = [
      `${bom && encoding === 'utf8' ? '\uFEFF' : ''}é${parts[0]}`,
      `<${parts[1]}>`,
      parts[2],
    ];
    const [start, end] = [Buffer.from(head, encoding), Buffer.from(tail, encoding)];
    const original = Buffer.concat([start, Buffer.from(match, encoding), end]);
    const search = match.replaceAll('\r\n', '\n');
    const { content } = applyEdit(original, { file: name, search, replace });
    assert.deepEqual(content.subarray(0, start.length), start);
    assert.deepEqual(content.subarray(content.length - end.length), end);
    const middle = content.subarray(start.length, content.length - end.length);
    assert.equal(plain(middle), plain(Buffer.from(replace, encoding)));
    assert.deepEqual(applyEdit(original, { file: name, search, replace: search }).content, original);
  });
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 3000 }));
});

t.test('an edit applies exactly when its search occurs once, and a CRLF file stays one', async (t) => {
  const small = (minLength) =>
    fc.string({ unit: fc.constantFrom('a', 'b', '\n'), minLength, maxLength: 4 * minLength });
  const property = fc.property(small(3), small(1), small(1), (start, search, replace) => {
    const content = `${start}\n`;
    const count = [...content].filter((_, at) => content.startsWith(search, at)).length;
    const result = apply(content.replaceAll('\n', '\r\n'), { search, replace });
    assert.equal(result.ok, count === 1);
    if (result.ok) assert.equal(result.content.toString(), content.replace(search, replace).replaceAll('\n', '\r\n'));
  });
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 3000 }));
});

t.test('marker text gives back the blocks that it was made of', async (t) => {
  const side = fc.array(fc.constantFrom('a\n', '\n', '\t= \r\n', '======\n', '<<<\n')).map((lines) => lines.join(''));
  const property = fc.property(fc.array(fc.record({ search: side, replace: side }), { minLength: 1 }), (blocks) => {
    const written = blocks.map(({ search, replace }) => block(search, replace)).join('Then:\n');
    assert.equal(JSON.stringify(parseBlocks(written)), JSON.stringify(blocks));
  });
  await t.resolves(fc.assert(property, SEEDED));
});
