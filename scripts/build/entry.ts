#!/usr/bin/env node
import { enableCompileCache } from 'node:module';
import { cacheFolder, loadScript } from './load-script.ts';

declare const SERVICES: string;

// For the packages that stay outside the build, such as Playwright.
if (cacheFolder) enableCompileCache(cacheFolder);

const [command, name = '', ...rest] = process.argv.slice(2);
const isService = command === 'service' && rest.length === 0 && SERVICES.split(',').includes(name);
const program = command === 'local-stack' ? command : 'cli';
loadScript(`./${isService ? name : program}.js`);
