# One machine: Valkey, the API and a CPU worker, and with `--profile gpu` a GPU worker. See docs/deployment.md.
name: nfft

x-local: &local
  depends_on:
    valkey:
      condition: service_healthy
  environment: &local-environment
    NFFT_REDIS_URL: redis://valkey:6379
  volumes:
    - ${NFFT_STORE_DIR:-store}:/store

x-cpu-image: &cpu-image
  build:
    context: ..
    dockerfile: docker/Dockerfile

services:
  valkey:
    image: valkey/valkey:9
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
    ports:
      - ${NFFT_VALKEY_ADDRESS:-127.0.0.1}:6379:6379
    volumes:
      - queue:/data

  api:
    <<: [*local, *cpu-image]
    extends: { file: compose.common.yaml, service: role }
    environment:
      <<: *local-environment
      NFFT_API_KEYS: ${NFFT_API_KEYS:?set it in docker/.env}
    healthcheck:
      test: [CMD, nfft, health, api]
    ports:
      - ${NFFT_API_ADDRESS:-127.0.0.1}:8080:8080

  cpu-worker:
    <<: [*local, *cpu-image]
    extends: { file: compose.common.yaml, service: worker }

  gpu-worker:
    <<: *local
    extends: { file: compose.common.yaml, service: gpu-worker }
    profiles: [gpu]

volumes:
  queue:
  store:
