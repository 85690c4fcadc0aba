/** How the API server refuses a pod. Each list has only the resources that ran out, as `NAME=QUANTITY,...`. */
const EXCEEDED = /exceeded quota: \S+, requested: (\S+), used: \S+, limited: (\S+)/;
const POWERS: Record<string, number> = { n: -3, u: -2, m: -1, k: 1, K: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };

/** A quantity such as `500m`, `4Gi` or `5e9`. */
function amountOf(quantity: string): number {
  const [, number, prefix = '', binary] = /^(.*?)(?:([a-zA-Z])(i)?)?$/.exec(quantity) ?? [];
  return Number(number) * (binary ? 1024 : 1000) ** (POWERS[prefix] ?? 0);
}

function amountsIn(list: string): Map<string, number> {
  const pairs = list.split(',').map((pair) => pair.split('='));
  return new Map(pairs.map(([name = '', quantity = '']) => [name, amountOf(quantity)]));
}

/** Whether a pod was refused only because others use its quota. One that is larger than the whole will never fit. */
export function isQuotaFull(reason: string): boolean {
  const [, requested, limited] = EXCEEDED.exec(reason) ?? [];
  if (!requested || !limited) return false;
  const limits = amountsIn(limited);
  return [...amountsIn(requested)].every(([name, amount]) => amount <= (limits.get(name) ?? 0));
}
