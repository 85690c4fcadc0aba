import { readModelSettings } from '@opav/protocol';
import * as fc from 'fast-check';
import t from 'tap';
import { reserve } from '../src/budget.ts';

const priceOf = async (env) => (await readModelSettings(env)).price;
const flatPrice = (OPAV_MODEL_PRICE: string) => priceOf({ OPENAI_API_KEY: 'key', OPAV_MODEL_PRICE });

t.test('no use of an affordable allowance costs more than is left', async (t) => {
  const listed = [{ ANTHROPIC_API_KEY: 'key' }, { OPENAI_API_KEY: 'key' }].map(priceOf);
  const prices = await Promise.all([...listed, ...['3,15', '0,15', '3,0', '1,2,0.1,9'].map(flatPrice)]);
  const cases = [fc.constantFrom(...prices), fc.nat(3000), fc.nat(400_000), fc.nat(100), fc.boolean()] as const;
  let shrunk = 0;
  await fc.assert(
    fc.property(...cases, (price, thousandths, input, percent, writes) => {
      const left = thousandths / 1000;
      const { output, usd, affordable } = reserve(price, left, input, 32_000);
      if (!affordable) return usd > left;
      if (output < 32_000) shrunk++;
      const cached = Math.floor((input * percent) / 100);
      const cost = price({ input, output, cacheRead: writes ? 0 : cached, cacheWrite: writes ? cached : 0 });
      return cost <= usd + 1e-12 && usd <= left;
    }),
    { seed: 5, numRuns: 1000 },
  );
  t.ok(shrunk > 20, 'the allowance shrinks before the task pauses');
});

t.test('a free model needs no budget', async (t) => {
  t.same(reserve(await flatPrice('0,0'), 0, 5000, 8192), { output: 8192, usd: 0, affordable: true });
});
