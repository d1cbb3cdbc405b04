# What compose.yaml and compose.gpu-node.yaml extend. It is not started on its own.
services:
  valkey:
    image: valkey/valkey:9

  valkey-published:
    extends: valkey
    ports:
      - ${NFFT_VALKEY_ADDRESS:-127.0.0.1}:${NFFT_VALKEY_PORT:-6379}:6379

  role:
    init: true
    restart: unless-stopped
    # Longer than NFFT_DRAIN_SECONDS, so that running jobs can end.
    stop_grace_period: 75s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Every role reads this file, so a setting that a container depends on stands in `environment`, which wins.
    env_file:
      - path: settings.env
        required: false
    environment:
      NFFT_REDIS_PASSWORD: ${NFFT_REDIS_PASSWORD:?set it in docker/.env}
      NFFT_STORE_URL: ${NFFT_STORE_URL:-/store}
    healthcheck:
      interval: 30s
      timeout: 10s
      start_period: 2m
      start_interval: 2s

  worker:
    extends: role
    command: [worker]
    healthcheck:
      test: [CMD, nfft, health, worker]

  gpu-worker:
    extends: worker
    image: nfft-service-cuda
    build:
      context: ..
      dockerfile: docker/cuda.Dockerfile
      args:
        NFFT_CUDA_VERSION: ${NFFT_CUDA_VERSION:-13.0.1}
        NFFT_CUDA_ARCHITECTURES: ${NFFT_CUDA_ARCHITECTURES:-release}
    environment:
      NFFT_BACKEND: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

  # Takes calls from other machines. Each GPU's worker has one port of the range.
  gpu-worker-published:
    extends: gpu-worker
    environment:
      NFFT_CALL_HOST: 0.0.0.0
      NFFT_CALL_PORT: ${NFFT_CALL_PORT:-8100}
      # The container's own addresses mean nothing to another machine.
      NFFT_CALL_ADDRESSES: ${NFFT_CALL_ADDRESSES:-${NFFT_NODE_ADDRESS:-127.0.0.1}}
    ports:
      - ${NFFT_NODE_ADDRESS:-127.0.0.1}:${NFFT_CALL_PORT:-8100}-${NFFT_LAST_CALL_PORT:-8115}:${NFFT_CALL_PORT:-8100}-${NFFT_LAST_CALL_PORT:-8115}
