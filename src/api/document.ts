import { pino } from 'pino';
import { loadConfig } from '../config/load.js';
import { buildApp } from './app.js';
import type { Services } from './services.js';

/** The text of openapi.yaml. */
export async function openapiYaml(): Promise<string> {
  const app = await buildApp(loadConfig({}, {}), {} as Services, pino({ level: 'silent' }));
  await app.ready();
  return app.swagger({ yaml: true });
}
