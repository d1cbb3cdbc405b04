# The GPU worker. From the project's root: docker build -f docker/cuda.Dockerfile -t nfft-service-cuda .
# Any version for which nvidia/cuda has images of Ubuntu 24.04. An older one suits an older driver.
ARG NFFT_CUDA_VERSION=13.0.1

FROM node:24-bookworm-slim AS node

FROM nvidia/cuda:${NFFT_CUDA_VERSION}-devel-ubuntu24.04 AS build
RUN apt-get update \
  && apt-get install -y --no-install-recommends cmake ninja-build \
  && rm -rf /var/lib/apt/lists/*
COPY --from=node /usr/local /opt/node
ENV PATH=/opt/node/bin:$PATH
COPY . /source
# A list such as 80,90 builds faster, for those cards only.
ARG NFFT_CUDA_ARCHITECTURES=release
RUN /source/docker/assemble.sh cuda /app "-DNFFT_CUDA_ARCHITECTURES=$NFFT_CUDA_ARCHITECTURES"

FROM nvidia/cuda:${NFFT_CUDA_VERSION}-runtime-ubuntu24.04
RUN install -d -o 1000 -g 1000 /data /store \
  && ln -s /app/dist/cli/main.js /usr/local/bin/nfft
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=build /app /app
ENV NODE_ENV=production NFFT_PREBUILT=1 NFFT_DATA_DIR=/data NFFT_BACKEND=cuda
USER 1000:1000
WORKDIR /data
ENTRYPOINT ["nfft"]
CMD ["worker"]
