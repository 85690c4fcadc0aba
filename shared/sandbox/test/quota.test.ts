import t from 'tap';
import { isQuotaFull } from '../src/kubernetes/quota.ts';

const refusal = (requested, used, limited) =>
  `pods "opav-task-1" is forbidden: exceeded quota: team, requested: ${requested}, used: ${used}, limited: ${limited}`;

t.test('a pod that fits once others have gone waits', async (t) => {
  for (const lists of [
    ['pods=1', 'pods=1', 'pods=1'],
    ['limits.memory=4Gi', 'limits.memory=4Gi', 'limits.memory=5Gi'],
    ['limits.memory=6000Mi', 'limits.memory=4Gi', 'limits.memory=6Gi'],
    ['limits.memory=4Gi', 'limits.memory=4Gi', 'limits.memory=5e9'],
    ['limits.memory=1Gi', 'limits.memory=1Gi', 'limits.memory=1.250G'],
    ['requests.cpu=50m', 'requests.cpu=1', 'requests.cpu=1'],
    ['count/pods=1,limits.cpu=2', 'count/pods=1k,limits.cpu=2', 'count/pods=1k,limits.cpu=2500m'],
  ]) {
    t.equal(isQuotaFull(refusal(...lists)), true, lists.join(' '));
  }
});

t.test('a pod that is larger than the whole quota does not wait, however much of it is used', async (t) => {
  for (const lists of [
    ['pods=1', 'pods=0', 'pods=0'],
    ['limits.memory=6000Mi', 'limits.memory=0', 'limits.memory=5Gi'],
    ['limits.memory=6000Mi', 'limits.memory=4Gi', 'limits.memory=5Gi'],
    ['limits.memory=4Gi', 'limits.memory=1Gi', 'limits.memory=4G'],
    ['limits.cpu=2,pods=1', 'limits.cpu=1,pods=1', 'limits.cpu=1500m,pods=1'],
  ]) {
    t.equal(isQuotaFull(refusal(...lists)), false, lists.join(' '));
  }
});

t.equal(isQuotaFull('pods "opav-task-1" is forbidden: status unknown for quota: team'), false, 'another refusal');
