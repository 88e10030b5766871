# For docker-compose.yml. Each name resolves to all of that service's replicas.
global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: rankfeed
    dns_sd_configs:
      - {names: [ranking, scheduler, feed], type: A, port: 9410, refresh_interval: 10s}
