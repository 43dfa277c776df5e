# The agents alone: the server comes from an image of its own. Build from the checkout's root:
#   docker build -f docker/Dockerfile -t keepaway .
ARG BASE=python:3.14-slim
FROM ${BASE}

COPY pyproject.toml README.md /src/
COPY agents /src/agents
RUN python3 -m venv /opt/keepaway \
 && /opt/keepaway/bin/pip install --no-cache-dir /src \
 && rm -r /src

# Open to any user, so that a run can take the id of whoever owns the results.
ENV PATH=/opt/keepaway/bin:${PATH} NUMBA_CACHE_DIR=/var/cache/keepaway MPLCONFIGDIR=/tmp/matplotlib
RUN umask 000 && mkdir -p /results /var/cache/keepaway \
 && python -c "from keepaway.backends.starting import compile_backend as c; c('sim'); c('mock')"

USER 1000:1000
WORKDIR /results
ENTRYPOINT ["keepaway"]
CMD ["--help"]
