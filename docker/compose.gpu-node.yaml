# A further GPU machine for a service that runs elsewhere. See docs/deployment.md.
# It needs Docker Engine 25 and Compose 2.24, or later.
name: nfft-gpu-node

services:
  gpu-worker:
    extends:
      file: compose.common.yaml
      # Without an address no port is published, and the node runs only jobs.
      service: gpu-worker${NFFT_NODE_ADDRESS:+-published}
    environment:
      NFFT_REDIS_URL: ${NFFT_REDIS_URL:?set it in docker/.env}
    volumes:
      # No default: a folder that only this machine has would hide every array from the worker.
      - ${NFFT_STORE_DIR:?set it to the shared folder, or to "store" with a bucket}:/store

volumes:
  store:
