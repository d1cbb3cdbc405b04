import { loadAddon } from '../src/workers/addon.js';

/** A run that asks for CUDA must fail without a GPU, where skipping would look like a pass. */
export default function requireBackend() {
  const backend = process.env.NFFT_TEST_BACKEND ?? 'cpu';
  if (backend === 'cpu') return;
  if (backend !== 'cuda') throw new Error(`NFFT_TEST_BACKEND must be cpu or cuda, not "${backend}".`);
  try {
    console.log(`Testing on ${loadAddon('cuda').devices()[0].name}`);
  } catch (error) {
    throw new Error(`The GPU tests did not run: ${(error as Error).message}`, { cause: error });
  }
}
