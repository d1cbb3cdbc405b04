/** One timed call of the TypeScript client. clients.ts says what the arguments and the answer are. */
import { readFileSync } from 'node:fs';
import { arrayOfFile } from '../../src/client/arrays.js';
import { Client } from '../../src/client/index.js';

const [spec, ...paths] = process.argv.slice(2);
const [nodes, samples] = paths.map((path) => arrayOfFile(readFileSync(path)));
const client = new Client();
await client.workers();
const start = performance.now();
const { job } = await client.adjoint({ ...JSON.parse(spec), inputs: { nodes, samples } });
console.log(JSON.stringify({ id: job.id, ms: performance.now() - start }));
console.log(readFileSync('/proc/self/status', 'utf8'));
