# The image for Ray's nodes and the driver. BASE is the one that deploy/Dockerfile builds.
ARG BASE=nplsa
FROM ${BASE}

USER root
# KubeRay's probes use wget, and ask the agent that comes with ray[default].
RUN apt-get update && apt-get install -y --no-install-recommends wget \
    && rm -r /var/lib/apt/lists \
    && pip install --no-cache-dir --constraint /tmp/requirements.txt "ray[default]==2.61.0"
COPY deploy/wait_for_workers.py /opt/
USER 10001
ENV RAY_USAGE_STATS_ENABLED=0
ENTRYPOINT []
