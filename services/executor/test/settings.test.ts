import t from 'tap';
import { executorSettings } from '../src/settings.ts';

t.test('a branch prefix gets a slash, unless it ends in a separator', async (t) => {
  const prefixOf = (OPAV_BRANCH_PREFIX) => executorSettings({ OPAV_BRANCH_PREFIX }).branchPrefix;
  t.same(['bot', 'bot/', 'bot-', 'bot_'].map(prefixOf), ['bot/', 'bot/', 'bot-', 'bot_']);
});
