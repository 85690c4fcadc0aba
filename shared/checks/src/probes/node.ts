/**
 * Preloaded into every Node process of a test command, so that the runner is found however deep in scripts and
 * wrappers it starts. It makes the runner write a report and go on past a failure, and changes nothing else.
 */
export const NODE_PRELOAD = String.raw`
const fs = require('fs');
const Module = require('module');
const reports = process.env.OPAV_REPORTS;
const only = (process.env.OPAV_ONLY_FILES || '').split('\n').filter(Boolean).map((file) => process.env.OPAV_ROOT + '/' + file);

function newReport(format) {
  const file = reports + '/' + process.hrtime.bigint() + '.' + format;
  fs.writeFileSync(file, '');
  // The report tells of a failure. Were the exit status to do so too, the rest of "a && b" would never run.
  const emit = process.emit;
  let crashed = false;
  process.on('uncaughtExceptionMonitor', () => {
    crashed = process.listenerCount('uncaughtException') === 0;
    if (crashed && !process.hasUncaughtExceptionCaptureCallback() && fs.existsSync(file)) fs.writeFileSync(file + '.threw', '');
  });
  process.emit = function (event) {
    const result = emit.apply(this, arguments);
    const written = event === 'exit' && !crashed && fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
    if (/"status":"failed"|^not ok /m.test(written)) process.exitCode = 0;
    return result;
  };
  return file;
}
exports.newReport = newReport;

// A runner that a test starts, on a fixture say, must not report.
function claim(format) {
  delete process.env.OPAV_REPORTS;
  return newReport(format);
}

function copyOutput(file) {
  const write = process.stdout.write;
  process.stdout.write = function (chunk) {
    fs.appendFileSync(file, chunk);
    return write.apply(this, arguments);
  };
}

function withoutBail(args) {
  const bails = (arg) => arg === '--bail' || arg === '-b' || arg === '--fail-fast';
  return args.filter((arg, at) => !bails(arg) && !/^--bail=/.test(arg) && !(bails(args[at - 1]) && /^\d+$/.test(arg)));
}

function withArguments(given, added) {
  const args = withoutBail(given);
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return [...args.slice(0, end), ...added, ...args.slice(end)];
}

function addArguments(...added) {
  process.argv.push(...withArguments(process.argv.splice(2), added));
}

const forJest = () => ['--json', '--outputFile=' + claim('jest'), '--bail=0', ...only];

// Toolkits such as tsdx call Jest as a library, with arguments of their own making.
function watchJest(jest) {
  const run = (args, ...rest) => jest.run(withArguments(args || process.argv.slice(2), process.env.OPAV_REPORTS ? forJest() : []), ...rest);
  return Object.create(jest, { run: { value: run, enumerable: true } });
}

function watchMocha(Runner) {
  // Mocha may yet hand the tests to other processes.
  const file = newReport('cases');
  const run = Runner.prototype.run;
  const goOn = (suite) => {
    suite.bail(false);
    if (only.length > 0) suite.tests = suite.tests.filter((test) => only.includes(test.file));
    suite.suites.forEach(goOn);
  };
  let running = false;
  Runner.prototype.run = function () {
    if (running) return run.apply(this, arguments);
    running = true;
    delete process.env.OPAV_REPORTS;
    goOn(this.suite);
    const record = (status) => (test, error) => {
      const found = { name: test.fullTitle(), file: test.file, status, broken: test.type === 'hook' };
      fs.appendFileSync(file, JSON.stringify({ ...found, message: error && String(error.stack || error) }) + '\n');
    };
    this.on('pass', record('passed')).on('fail', record('failed')).on('pending', record('skipped'));
    this.once('end', () => (running = false));
    return run.apply(this, arguments);
  };
}

function watchModules() {
  const load = Module.prototype.load;
  let found = false;
  Module.prototype.load = function (path) {
    load.apply(this, arguments);
    if (/\/node_modules\/jest\/build\/(jest|index)\.js$/.test(path)) this.exports = watchJest(this.exports);
    if (found || !/\/node_modules\/(mocha\/lib\/(runner|mocha)\.c?js|tape\/index\.js)$/.test(path)) return;
    found = true;
    if (path.includes('/tape/')) copyOutput(claim('tap'));
    else watchMocha(this.exports.Runner || this.exports);
  };
}

function start() {
  // This is npm, whose scripts need the proxy that it was started without.
  if (process.env.OPAV_ENV_PROXY) process.env.NODE_USE_ENV_PROXY = process.env.OPAV_ENV_PROXY;
  delete process.env.OPAV_ENV_PROXY;
  if (process.env.NODE_TEST_CONTEXT) delete process.env.OPAV_REPORTS;
  if (!process.env.OPAV_REPORTS) return;
  const main = fs.existsSync(process.argv[1] || '') ? fs.realpathSync(process.argv[1]) : '';
  if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(main)) {
    addArguments(...forJest());
  } else if (/\/vitest\/vitest\.mjs$/.test(main)) {
    addArguments('--reporter=default', '--reporter=json', '--outputFile.json=' + claim('jest'), '--bail=0', ...only);
  } else if (/\/node_modules\/tap\/(bin\/run\.js|dist\/esm\/run\.mjs)$/.test(main)) {
    addArguments('--reporter=tap', '--no-bail');
    copyOutput(claim('tap'));
  } else if (/\/node_modules\/ava\/(entrypoints\/)?cli\.m?js$/.test(main)) {
    addArguments('--tap', '--no-fail-fast');
    copyOutput(claim('points'));
  } else {
    watchModules();
  }
}

start();
`;

/** A reporter for node:test. */
export const NODE_REPORTER = String.raw`
import { appendFileSync } from 'node:fs';
import { resolve } from 'node:path';
import preload from './preload.cjs';

const reports = process.env.OPAV_REPORTS;
const filtered = process.execArgv.some((arg) => /^--test-(name-pattern|skip-pattern|only)/.test(arg));

export default async function* (events) {
  const report = reports && preload.newReport('cases');
  const titles = [];
  const printed = new Map();
  for await (const { type, data } of events) {
    if (type === 'test:stderr') printed.set(resolve(data.file), (printed.get(resolve(data.file)) ?? '') + data.message);
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (!reports || (type !== 'test:pass' && type !== 'test:fail')) continue;
    const { error, type: kind } = data.details;
    // A file that fails to load or declares no test is reported as a test of its own.
    const whole = data.nesting === 0 && resolve(data.name) === data.file;
    const vacuous = !error && (kind === 'suite' || (whole && filtered));
    if (vacuous || (kind === 'suite' && error.failureType === 'subtestsFailed')) continue;
    // Each mark holds its reason, which may be empty. A test that fails as expected is no proof of anything.
    const excused = [data.skip, data.todo, error ? undefined : data.expectFailure].some((mark) => mark || mark === '');
    const found = {
      name: whole ? '' : [...titles.slice(0, data.nesting), data.name].join(' > '),
      file: data.file,
      status: excused ? 'skipped' : error ? 'failed' : 'passed',
      broken: Boolean(error) && (whole || kind === 'suite'),
      message: error && (whole ? printed.get(data.file) : String(error.cause?.stack ?? error.message)),
    };
    appendFileSync(report, JSON.stringify(found) + '\n');
  }
}
`;
