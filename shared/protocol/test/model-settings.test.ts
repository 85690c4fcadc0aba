import t from 'tap';
import { OpavError, readModelSettings } from '../src/index.ts';

const local = { OPAV_MODEL: 'compatible/org/small', OPAV_MODEL_URL: 'http://127.0.0.1:8080/v1' };
const million = { input: 1e6, output: 1e6, cacheRead: 0, cacheWrite: 0 };

t.test('a key alone picks a model that has a price', async (t) => {
  const keys = { ANTHROPIC_API_KEY: 'anthropic', OPENAI_API_KEY: 'openai', GEMINI_API_KEY: 'google' };
  for (const [variable, provider] of Object.entries(keys)) {
    const settings = await readModelSettings({ [variable]: ' key\r\n' });
    t.match(settings, { provider, key: /^key$/, window: 200_000 });
    t.ok(settings.price(million) > 1);
  }
});

t.test('a stated price wins, and zero is a price', async (t) => {
  const free = await readModelSettings({ ...local, OPAV_MODEL_PRICE: '0,0' });
  t.equal(free.id, 'org/small');
  t.equal(free.price(million), 0);
  const { price } = await readModelSettings({ OPENAI_API_KEY: 'key', OPAV_MODEL_PRICE: '3, 15, .5' });
  t.equal(price({ ...million, cacheRead: 500_000 }), 1.5 + 0.25 + 15);
});

t.test("Anthropic's base URL is taken with or without its version", async (t) => {
  for (const tail of ['', '/', '/v1', '/v1/']) {
    const { url } = await readModelSettings({
      ANTHROPIC_API_KEY: 'k',
      ANTHROPIC_BASE_URL: `https://gateway.example/a${tail}`,
    });
    t.equal(url, 'https://gateway.example/a/v1');
  }
});

t.test('each bad setting gets one line with its remedy', async (t) => {
  const cases = [
    [{}, /No model is set: set ANTHROPIC_API_KEY/],
    [{ OPAV_MODEL: 'openai/gpt-5', ANTHROPIC_API_KEY: 'key' }, /set OPENAI_API_KEY/],
    [{ OPAV_MODEL: 'gpt-5' }, /OPAV_MODEL: must be anthropic\/ID/],
    [{ OPAV_MODEL: 'compatible/small' }, /set OPAV_MODEL_URL/],
    [{ ...local, OPAV_MODEL_URL: 'localhost:8080' }, /OPAV_MODEL_URL: must be a URL/],
    [local, /No price is known for compatible\/org\/small.*set OPAV_MODEL_PRICE/],
    [{ ...local, OPAV_MODEL: 'compatible/gpt-5' }, /No price is known/],
    [{ OPAV_MODEL: 'openai/unheard-of', OPENAI_API_KEY: 'key' }, /No price is known/],
    [{ ...local, OPAV_MODEL_PRICE: '3' }, /OPAV_MODEL_PRICE: must be IN,OUT/],
    [{ ...local, OPAV_MODEL_PRICE: '-1,2' }, /OPAV_MODEL_PRICE: must be IN,OUT/],
    [{ OPENAI_API_KEY: 'two\nlines' }, /OPENAI_API_KEY holds a character/],
  ];
  for (const [env, message] of cases) {
    const error = await readModelSettings(env).catch((error) => error);
    t.ok(error instanceof OpavError);
    t.match(error.message, message);
    t.notMatch(error.message, '\n');
  }
});
