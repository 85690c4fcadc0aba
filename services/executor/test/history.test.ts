import t from 'tap';
import { History } from '../src/history.ts';

t.test('a nested guide is due again once the conversation has been shortened', async (t) => {
  const events = [{ type: 'action.finished', call: '1.1', outcome: 'ok', guides: ['lib/AGENTS.md'] }];
  const history = new History();
  t.same([...history.catchUp(events).guidesShown], ['lib/AGENTS.md']);
  t.same([...history.catchUp([...events, { type: 'model.compacted' }]).guidesShown], []);
});
