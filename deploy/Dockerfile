FROM python:3.12.12-slim-bookworm

COPY deploy/requirements.txt /tmp/
RUN pip install --no-cache-dir --requirement /tmp/requirements.txt
COPY . /tmp/source
RUN pip install --no-cache-dir --no-deps /tmp/source \
    && rm -r /tmp/source \
    && useradd --uid 10001 --create-home nplsa

USER 10001
WORKDIR /home/nplsa
# Numba's cache is keyed by the CPU model. With a generic target, the kernels that are compiled
# here load on every host of the image's architecture.
ENV NUMBA_CACHE_DIR=/home/nplsa/kernels NUMBA_CPU_NAME=generic
RUN nplsa compile

EXPOSE 8000
ENTRYPOINT ["nplsa"]
