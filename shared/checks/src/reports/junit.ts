import type { ReportedCase } from './case.ts';

type Fault = { message?: string; '#text'?: string };

interface Element {
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
  name?: string;
  classname?: string;
  file?: string;
  failure?: Fault[];
  error?: Fault[];
  skipped?: unknown;
}

/** What Surefire calls a class whose set-up or tear-down failed. Older versions give it no name. */
const WHOLE_CLASS = /^(initializationError|executionError|)$/;

/** JUnit XML, as pytest, Surefire and Gradle write it. */
export async function readJunit(text: string): Promise<ReportedCase[]> {
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '',
    alwaysCreateTextNode: true,
    parseTagValue: false,
    htmlEntities: true,
    isArray: (_name, _path, _leaf, isAttribute) => !isAttribute,
  });
  return casesIn(parser.parse(text));
}

function casesIn({ testsuites = [], testsuite = [], testcase = [] }: Element): ReportedCase[] {
  return [...testcase.map(toCase), ...[...testsuites, ...testsuite].flatMap(casesIn)];
}

function toCase({ name = '', classname = '', file, failure, error, skipped }: Element): ReportedCase {
  const fault = failure?.[0] ?? error?.[0];
  const broken = fault?.message === 'collection failure' || (Boolean(fault) && WHOLE_CLASS.test(name));
  // pytest's class name repeats the file's path, with dots.
  const module = file?.replace(/\.py$/, '').replaceAll('/', '.');
  const holder = module && classname.startsWith(module) ? classname.slice(module.length + 1) : classname;
  return {
    name: broken ? '' : [file && holder, name].filter(Boolean).join(' > '),
    file: file ?? classname,
    status: fault ? 'failed' : skipped ? 'skipped' : 'passed',
    broken,
    message: fault && [fault.message, fault['#text']].filter(Boolean).join('\n'),
  };
}
