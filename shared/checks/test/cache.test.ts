import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { scratch } from '../../../tests/support/scratch.ts';
import { Cache } from '../src/cache/cache.ts';

const DAY_MS = 86_400_000;

function newCache() {
  const dir = scratch('cache');
  const cache = new Cache(dir, { maxAgeMs: DAY_MS, maxBytes: 10 });
  return {
    cache,
    put: (key, text, keep = true) => cache.store(key, (file) => file.writeFile(text).then(() => keep)),
    async get(key) {
      await using file = await cache.open(key);
      return await file?.readFile('utf8');
    },
    names: () => readdirSync(dir),
    age(ms) {
      const then = new Date(Date.now() - ms);
      for (const name of readdirSync(dir)) utimesSync(join(dir, name), then, then);
    },
  };
}

t.test('an entry that is given up leaves nothing', async (t) => {
  const { put, names } = newCache();
  await put('a', 'half', false);
  t.same(names(), []);
});

t.test('a cache that is turned off has nothing packed for it', async (t) => {
  const cache = new Cache(scratch('cache'), { maxAgeMs: 0, maxBytes: 10 });
  await t.resolves(cache.store('a', () => Promise.reject(new Error('packed'))));
});

t.test('an old entry is not used, and is removed', async (t) => {
  const { cache, put, get, age, names } = newCache();
  await put('a', 'old');
  t.equal(await get('a'), 'old');
  age(2 * DAY_MS);
  t.equal(await get('a'), undefined);
  await cache.sweep();
  t.same(names(), []);
});

t.test('what was used longest ago makes room', async (t) => {
  const { put, get, age } = newCache();
  await put('a', 'aaaa');
  await put('b', 'bbbb');
  age(60_000);
  await get('a');
  await put('c', 'cccc');
  t.same([await get('a'), await get('b'), await get('c')], ['aaaa', undefined, 'cccc']);
});
