# Redis and the three services, for callers on this machine. See docs/operations.md.
#
#   docker compose up
#   docker compose --profile metrics up                                      with Prometheus
#   docker compose -f docker-compose.yml -f deploy/compose/cluster.yml up    on a Redis Cluster
name: rankfeed

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-server: &server
  <<: *confined
  image: rankfeed
  pull_policy: never
  networks: [default, storage]
  tmpfs: [/tmp]
  stop_grace_period: 15s
  healthcheck:
    test: [CMD, rankfeed, health, "127.0.0.1:8410", --timeout, 2s]
    interval: 5s
    start_period: 1m
  environment:
    # Only this machine reaches the ports.
    RANKFEED_ALLOW_ANONYMOUS: "true"
    RANKFEED_HEALTH_LISTEN: 127.0.0.1:8410
    RANKFEED_METRICS_LISTEN: 0.0.0.0:9410
    RANKFEED_RANKING: dns:///ranking:7410
    RANKFEED_REDIS: redis://redis:6379
  depends_on:
    redis: {condition: service_healthy}

services:
  redis:
    <<: *confined
    image: rankfeed-redis
    pull_policy: never
    build: {context: ., dockerfile: deploy/Dockerfile, target: redis}
    command: [--protected-mode, "no"]
    networks: [storage]
    volumes: ["data:/data"]
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      start_period: 30m

  ranking:
    <<: *server
    # Only here: builders fail when several services make one image.
    build: {context: ., dockerfile: deploy/Dockerfile}
    command: [rankfeed-ranking, --listen, "0.0.0.0:7410"]
    ports: ["127.0.0.1:7410:7410"]

  scheduler:
    <<: *server
    command: [rankfeed-scheduler, --listen, "0.0.0.0:7411"]
    ports: ["127.0.0.1:7411:7411"]

  feed:
    <<: *server
    command: [rankfeed-feed, --listen, "0.0.0.0:7412"]
    ports: ["127.0.0.1:7412:7412"]

  prometheus:
    <<: *confined
    profiles: [metrics]
    image: rankfeed-prometheus
    pull_policy: never
    build: {context: ., dockerfile: deploy/Dockerfile, target: prometheus}
    volumes: ["metrics:/data"]
    ports: ["127.0.0.1:9090:9090"]

networks:
  storage: {internal: true}

volumes:
  data:
  metrics:
