import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { examples } from '../../src/api/reference/examples.js';
import { projectRoot } from '../../src/setup/paths.js';
import { Caller } from '../support/caller.js';
import { optionalProgram, Program, scratchFolder, start } from '../support/processes.js';
import { transform } from '../support/transforms.js';

const schemathesis = optionalProgram('schemathesis');
const checks = [
  'not_a_server_error',
  'status_code_conformance',
  'content_type_conformance',
  'response_schema_conformance',
  'unsupported_method',
];

test.skipIf(!schemathesis)(
  'schemathesis finds no 5xx and no answer that breaks openapi.yaml',
  { timeout: 900_000 },
  async () => {
    const service = await start('serve', { NFFT_API_KEYS: 'fuzz:secret', NFFT_MAX_ARRAY_BYTES: '10MB' });
    // Random ids find nothing, so the reading routes get real ones too.
    const caller = new Caller(service.url, 'secret');
    const late = { ...transform().inline, deadlineMs: 1 };
    const batch = await caller.acceptBatch([transform().inline, examples.periodogram.value, late]);
    const [job, search] = (await caller.endedBatch(batch.id)).jobs;
    const real = {
      getJob: job.id,
      followJob: job.id,
      getPicture: search.id,
      getPeriods: search.id,
      getBatch: batch.id,
      cancelBatch: batch.id,
      getArray: job.outputs.coefficients.id,
    };
    const folder = scratchFolder();
    const sections = Object.entries(real).map(
      ([name, id]) => `[[operations]]\ninclude-operation-id = "${name}"\nparameters = { id = "${id}" }\n`,
    );
    writeFileSync(join(folder, 'schemathesis.toml'), sections.join('\n'));

    const target = [
      join(projectRoot, 'openapi.yaml'),
      '--url',
      service.url,
      '--header',
      'Authorization: Bearer secret',
    ];
    const effort = [
      '--max-examples',
      process.env.NFFT_FUZZ_EXAMPLES ?? '30',
      '--seed',
      '1',
      '--suppress-health-check',
      'all',
    ];
    const run = new Program(
      [schemathesis as string, 'run', ...target, ...effort, '--checks', checks.join(',')],
      {},
      folder,
    );
    expect(await run.exited, run.output).toBe(0);
    expect(service.records.filter(({ level }) => level >= 50)).toEqual([]);
  },
);
