/** The `nfft` command in a folder of its own, with one service for a test file. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { nfft, Program, type Service, type Settings, scratchFolder, start } from '../support/processes.js';

export function commandLine() {
  const folder = scratchFolder();
  let service: Service;
  beforeAll(async () => {
    service = await start('serve');
  });

  const launch = (line: string, settings: Settings = { NFFT_URL: service.url }) =>
    new Program([process.execPath, nfft, ...line.split(' ')], settings, folder);
  return {
    folder,
    launch,
    caller: () => service.caller,
    read: (name: string) => readFileSync(join(folder, name)),
    write: (name: string, content: string | Buffer) => writeFileSync(join(folder, name), content),
    run: async (line: string, status = 0, settings?: Settings) => {
      const program = launch(line, settings);
      expect(await program.exited, program.output).toBe(status);
      return program.output;
    },
  };
}
