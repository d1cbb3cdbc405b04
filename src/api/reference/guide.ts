/** The prose of the OpenAPI document, as Markdown. */

export const introduction = `Non-uniform FFTs as an HTTP compute service.

    forward   f[j] = Σ_k c[k] exp(-2πi k·x[j])
    adjoint   h[k] = Σ_j w[j] f[j] exp(+2πi k·x[j])

On an axis of N modes, k starts at −⌊N/2⌋. Nodes x lie within ±0.5, unless the spec has \`units\` or \`period\`.

Your own arrays go as .npy files or tables, in a form beside the spec. This one request submits a job, waits and saves the result:

\`\`\`sh
curl $NFFT_URL/v1/jobs --header 'Prefer: wait=60' --header 'Accept: application/x-npy' \\
  --form spec='{"operation": "adjoint", "modes": [256, 256]}' \\
  --form nodes=@nodes.npy --form samples=@samples.npy --output image.npy
\`\`\`

An error is JSON with a stable \`code\`, and a \`detail\` that names the field and what was expected.`;

export const tags = [
  { name: 'jobs', description: 'A job is queued, survives restarts, and keeps its outputs until they expire.' },
  { name: 'arrays', description: "A job's outputs, and inputs that are stored once for many jobs to name by id." },
  { name: 'calls', description: 'A call takes the spec of a job, answers with the values, and stores nothing.' },
  { name: 'batches', description: 'Many jobs in one request, which are followed and canceled together.' },
  { name: 'status', description: 'The key, the workers and the health of the service.' },
];
