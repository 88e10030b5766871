# Build it from the top of the repository. The last stage has the three servers and `rankfeed`.
FROM debian:trixie-slim AS base

# Debian 13 has no GCC 16, but it has Clang 22, and CMake 4.4 in the backports of the same mirror.
FROM base AS package
RUN apt-get update \
    && apt-get indextargets --format 'deb $(REPO_URI) trixie-backports main' 'Release: trixie' \
    | head -1 >/etc/apt/sources.list.d/backports.list \
    && apt-get update \
    && apt-get install --yes --no-install-recommends clang-22 llvm-22 cmake/trixie-backports
ENV CC=clang-22
WORKDIR /source
COPY dev .
RUN ./dev setup
COPY . .
RUN ./dev package

FROM base AS redis
RUN apt-get update \
    && apt-get install --yes --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists /var/cache/apt \
    && install --directory --owner redis --group redis /data
COPY deploy/redis.conf /etc/rankfeed/
COPY deploy/compose/form-cluster /usr/local/bin/
USER redis
WORKDIR /data
ENTRYPOINT ["redis-server", "/etc/rankfeed/redis.conf"]

FROM base AS prometheus
RUN apt-get update \
    && apt-get install --yes --no-install-recommends prometheus \
    && rm -rf /var/lib/apt/lists /var/cache/apt \
    && install --directory --owner prometheus --group prometheus /data
COPY deploy/prometheus/prometheus.yml deploy/prometheus/alerts.yml /etc/prometheus/
USER prometheus
ENTRYPOINT ["prometheus", "--config.file=/etc/prometheus/prometheus.yml", "--storage.tsdb.path=/data"]

FROM base AS rankfeed
COPY --from=package /source/build/rankfeed_*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/rankfeed_*.deb \
    && rm -rf /var/lib/apt/lists /var/cache/apt
ENV LANG=C.UTF-8
USER 10001:10001
CMD ["rankfeed", "--help"]
