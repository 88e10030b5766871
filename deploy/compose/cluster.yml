# A Redis Cluster of three primaries, each with a replica, and two replicas of each service. The
# second ones are at ports 7420 to 7422. Its data is apart from the single Redis's.
x-node: &node
  extends: {file: docker-compose.yml, service: redis}
  build: !reset null
  command: &clustered
    [--protected-mode, "no", --cluster-enabled, "yes", --cluster-node-timeout, "5000"]

x-server: &server
  environment:
    RANKFEED_REDIS: redis+cluster://redis,redis-2,redis-3,redis-4,redis-5,redis-6
    RANKFEED_MAX_CONNECTION_AGE: 1m
  depends_on:
    cluster: {condition: service_completed_successfully}

services:
  redis: {command: *clustered, volumes: ["node-1:/data"]}
  redis-2: {<<: *node, volumes: ["node-2:/data"]}
  redis-3: {<<: *node, volumes: ["node-3:/data"]}
  redis-4: {<<: *node, volumes: ["node-4:/data"]}
  redis-5: {<<: *node, volumes: ["node-5:/data"]}
  redis-6: {<<: *node, volumes: ["node-6:/data"]}

  cluster:
    image: rankfeed-redis
    pull_policy: never
    entrypoint: [form-cluster, redis, redis-2, redis-3, redis-4, redis-5, redis-6]
    read_only: true
    cap_drop: [ALL]
    networks: [storage]
    depends_on: [redis, redis-2, redis-3, redis-4, redis-5, redis-6]

  ranking: *server
  scheduler: *server
  feed: *server

  ranking-2:
    <<: *server
    extends: {file: docker-compose.yml, service: ranking}
    build: !reset null
    networks: {default: {aliases: [ranking]}}
    ports: !override ["127.0.0.1:7420:7410"]
  scheduler-2:
    <<: *server
    extends: {file: docker-compose.yml, service: scheduler}
    networks: {default: {aliases: [scheduler]}}
    ports: !override ["127.0.0.1:7421:7411"]
  feed-2:
    <<: *server
    extends: {file: docker-compose.yml, service: feed}
    networks: {default: {aliases: [feed]}}
    ports: !override ["127.0.0.1:7422:7412"]

volumes:
  node-1:
  node-2:
  node-3:
  node-4:
  node-5:
  node-6:
