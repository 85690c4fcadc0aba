// A plain exit runs the handlers that end children and remove scratch folders.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130));

/** Stands in for tap's `t` in a script, so that it can use the tests' support. Disposing of it runs the teardowns. */
export function scope() {
  const teardowns = new AsyncDisposableStack();
  return {
    teardown: (work) => teardowns.defer(work),
    passing: () => true,
    [Symbol.asyncDispose]: () => teardowns.disposeAsync(),
  };
}
