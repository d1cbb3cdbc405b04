# One machine: Valkey, the API and a CPU worker, and with `--profile gpu` a GPU worker. See docs/deployment.md.
# It needs Docker Engine 25 and Compose 2.24, or later.
name: nfft

x-local: &local
  depends_on:
    valkey:
      condition: service_healthy
  environment: &local-environment
    NFFT_REDIS_URL: redis://valkey:6379
  volumes:
    - ${NFFT_STORE_DIR:-store}:/store

# The API reaches the workers over Compose's own network, at the addresses that they announce. No port is published.
x-calls: &calls
  NFFT_CALL_HOST: 0.0.0.0

x-cpu-image: &cpu-image
  build:
    context: ..
    dockerfile: docker/Dockerfile

services:
  valkey:
    extends:
      file: compose.common.yaml
      # Only other machines need a port on the host, where a system's own Redis may have it.
      service: valkey${NFFT_VALKEY_ADDRESS:+-published}
    restart: unless-stopped
    command:
      - valkey-server
      - --requirepass
      - ${NFFT_REDIS_PASSWORD:?set it in docker/.env}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${NFFT_REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
      interval: 5s
    volumes:
      - queue:/data

  api:
    <<: [*local, *cpu-image]
    extends: { file: compose.common.yaml, service: role }
    environment:
      <<: *local-environment
      NFFT_API_KEYS: ${NFFT_API_KEYS:?set it in docker/.env}
      NFFT_HOST: 0.0.0.0
      NFFT_PORT: 8080
    healthcheck:
      test: [CMD, nfft, health, api]
    ports:
      - ${NFFT_API_ADDRESS:-127.0.0.1}:${NFFT_API_PORT:-8080}:8080

  cpu-worker:
    <<: [*local, *cpu-image]
    extends: { file: compose.common.yaml, service: worker }
    environment:
      <<: [*local-environment, *calls]
      NFFT_BACKEND: cpu

  gpu-worker:
    <<: *local
    extends: { file: compose.common.yaml, service: gpu-worker }
    environment:
      <<: [*local-environment, *calls]
    profiles: [gpu]

volumes:
  queue:
  store:
