export { type Cache, openCache } from './cache/cache.ts';
export {
  dependencyKey,
  lacksDependencies,
  noteWhetherComplete,
  restoreDependencies,
  saveDependencies,
} from './cache/dependencies.ts';
export { environmentOf } from './cache/environment.ts';
export { isSetupInput } from './detect.ts';
export { embeddingOf, isSettingsFile } from './embedded/index.ts';
export { type Finding, newFindings, readFindings } from './findings.ts';
export { probesIn } from './probes/index.ts';
export type { TestCase } from './reports/case.ts';
export { readCases, readPrintedCases, runnerThrew } from './reports/index.ts';
export { type Check, commandOf, concerns, type ResolvedChecks, resolveChecks } from './resolve.ts';
