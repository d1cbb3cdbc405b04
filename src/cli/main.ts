#!/usr/bin/env node
import { Command } from 'commander';
import { version } from '../runtime/version.js';
import { messageOf } from '../spec/errors.js';
import { addDoctorCommand } from './doctor.js';
import { addHealthCommand } from './health.js';
import { addJobCommands } from './jobs/commands.js';
import { addServeCommands } from './serve.js';

const program = new Command('nfft').description('Non-uniform FFTs as an HTTP compute service').version(version);
addServeCommands(program);
addJobCommands(program);
addDoctorCommand(program);
addHealthCommand(program);
program
  .command('openapi')
  .description("Print the API's OpenAPI document")
  .action(async () => {
    const { openapiYaml } = await import('../api/document.js');
    process.stdout.write(await openapiYaml());
  });

await program.parseAsync().catch((error) => {
  console.error(`nfft: ${messageOf(error)}`);
  process.exit(1);
});
