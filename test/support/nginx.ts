import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../../src/setup/paths.js';
import { freePort, optionalProgram, Program, scratchFolder, until } from './processes.js';

export const nginx = optionalProgram('nginx');
export const nginxConfig = readFileSync(join(projectRoot, 'docker/nginx.conf'), 'utf8');

/** Runs docker/nginx.conf, with only its ports changed, before the API at `apiUrl`. Returns the API's URL through it. */
export async function startNginx(apiUrl: string) {
  const [folder, host] = [scratchFolder(), `127.0.0.1:${await freePort()}`];
  const addresses = { '127.0.0.1:8080': new URL(apiUrl).host, '127.0.0.1:8000': host };
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  // Only root heeds `user`, whose default names a group that Debian lacks.
  // The read timeout stands for nginx's default of a minute, which the file must override.
  const config = `user root; daemon off; master_process off; pid nginx.pid; error_log stderr; lock_file nginx.lock; events {}
    http {
      access_log off; proxy_read_timeout 1s; ${temporary.join(' ')}
      ${nginxConfig.replace(/127\.0\.0\.1:\d+/g, (address) => addresses[address])}
    }`;
  writeFileSync(join(folder, 'nginx.conf'), config);
  const program = new Program([nginx!, '-p', folder, '-e', 'stderr', '-c', join(folder, 'nginx.conf')]);
  const url = `http://${host}/nfft`;
  await until(() => {
    if (!program.running) throw new Error(program.output);
    return fetch(`${url}/healthz`).catch(() => false);
  });
  return url;
}
