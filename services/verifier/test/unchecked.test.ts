import t from 'tap';
import { listUnchecked } from '../src/unchecked.ts';

t.test('what the checkouts lack is listed, once for all the trees', async (t) => {
  const checks = { lint: [{ run: 'lint' }], test: [{ run: 'test' }] };
  const coverage = { checks, changes: [], trials: [], blocked: [] };
  const [submodule, lfs] = ['The submodule lib is empty.', 'Git LFS files that are still pointers: a.bin.'];
  t.same(listUnchecked({ ...coverage, missing: [] }), []);
  t.same(listUnchecked({ ...coverage, missing: [submodule, lfs, submodule] }), [submodule, lfs]);
});

t.test('a report of no test is listed', async (t) => {
  const check = { run: 'test' };
  const coverage = { checks: { lint: [{ run: 'lint' }], test: [check] }, changes: [], blocked: [], missing: [] };
  const listed = (cases) => listUnchecked({ ...coverage, trials: [{ check, after: [{ cases }] }] });
  t.same(listed([]), ['`test` gave no report of single tests, so only its exit status counts.']);
  t.same(listed([{ status: 'passed' }]), []);
});
