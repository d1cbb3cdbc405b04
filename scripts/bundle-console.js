// Bundles src/console and its libraries into dist/console, so that an installed service needs none of them.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';

process.chdir(`${import.meta.dirname}/..`);
const dir = 'dist/console';

const { output } = await build({
  input: 'src/console/main.tsx',
  platform: 'browser',
  tsconfig: 'src/console/tsconfig.json',
  // The console shares the service's .npy code, which has Buffers. Its errors name HTTP statuses only in the API.
  transform: { inject: { Buffer: ['buffer', 'Buffer'] } },
  resolve: { alias: { 'node:http': false } },
  treeshake: { manualPureFunctions: ['Type'] },
  output: { dir, cleanDir: true, chunkFileNames: '[name].js', minify: true },
});
copyFileSync('src/console/styles.css', `${dir}/styles.css`);

// Their licences ask that each copy carry their text.
const packages = output
  .flatMap(({ moduleIds }) => moduleIds)
  .flatMap((id) => id.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
const licences = [...new Set(packages)].map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
});
writeFileSync(`${dir}/licences.txt`, licences.join('\n\n'));
