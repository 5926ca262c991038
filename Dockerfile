FROM python:3.11-slim

# cpu or cuda. On Linux, the default build of torch is the one with CUDA.
ARG TORCH=cpu

RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap \
    && rm -rf /var/lib/apt/lists/*

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
WORKDIR /source

# torch is most of the image, so it has a layer that changes to the source leave alone.
COPY constraints.txt .
RUN case "$TORCH" in \
        cpu) pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch ;; \
        cuda) pip install --constraint constraints.txt torch ;; \
        *) echo "TORCH must be cpu or cuda, not $TORCH." >&2; exit 1 ;; \
    esac

COPY . .
RUN pip install --constraint constraints.txt . \
    && useradd --uid 1000 --create-home sextant \
    && install --directory --owner sextant --group sextant /data

USER sextant
WORKDIR /data
ENV SEXTANT_HOME=/data/sextant HF_HOME=/data/huggingface
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["sextant"]
CMD ["up", "--host", "0.0.0.0"]
