/** `npm run generate`. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../setup/paths.js';
import { generatedFiles } from './files.js';

for (const [path, generate] of Object.entries(generatedFiles)) writeFileSync(join(projectRoot, path), await generate());
