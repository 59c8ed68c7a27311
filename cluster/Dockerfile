# One image for heads and workers. Build it from the repository's root:
#   docker build --platform linux/amd64 -f cluster/Dockerfile -t IMAGE .
# PyTorch's wheels bring their own CUDA libraries, so a GPU host needs only the driver.
ARG RAY_VERSION=2.61.0
FROM rayproject/ray:${RAY_VERSION}-py314
ARG RAY_VERSION
# Pass "[heic]" to read iPhone photos. That decoder is under the GPL.
ARG EXTRAS=""

ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    RAY_USAGE_STATS_ENABLED=0 \
    ORT_DISABLE_TELEMETRY=1

# For `compile: true`. Ray's CPU images have no compiler.
RUN sudo apt-get update \
    && sudo apt-get install -y --no-install-recommends g++ \
    && sudo rm -rf /var/lib/apt/lists/*

COPY --chown=ray:users . /home/ray/app
RUN pip install --no-cache-dir "/home/ray/app[train,aws]" "/home/ray/app${EXTRAS}" "ray==${RAY_VERSION}" \
    && crackdist demo --out /tmp/demo \
    && rm -r /tmp/demo
