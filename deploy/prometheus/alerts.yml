groups:
  - name: rankfeed
    rules:
      - alert: RankfeedServiceDown
        expr: |
          absent(rankfeed_replicas{service="ranking"}) or absent(rankfeed_replicas{service="scheduler"})
            or absent(rankfeed_replicas{service="feed"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No replica of {{ $labels.service }} answers."}

      - alert: RankfeedRedisErrors
        expr: sum(rate(rankfeed_redis_errors_total[5m])) > 0.1
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Redis keeps refusing commands, which also fails the items of batches. Is it full?"}

      - alert: RankfeedSecretsStale
        expr: rankfeed_secrets_stale == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot use its new tokens or certificates, and keeps the old."}

      - alert: RankfeedRedisUnreachable
        expr: rankfeed_redis_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot use a Redis primary. Its log says why."}

      - alert: RankfeedCallsFailing
        expr: |
          sum by (method) (rate(rankfeed_calls_total{code=~"UNKNOWN|INTERNAL|UNAVAILABLE|DATA_LOSS|RESOURCE_EXHAUSTED"}[5m]))
            / sum by (method) (rate(rankfeed_calls_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Over 1% of {{ $labels.method }} calls fail."}

      - alert: RankfeedCallsSlow
        expr: |
          histogram_quantile(0.99, sum by (method, le) (
            rate(rankfeed_call_seconds_bucket{method=~"GetAround|ListEntries|SubmitScore|GetFeed|Publish"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "1% of {{ $labels.method }} calls take over 250 ms."}

      - alert: RankfeedReplicaBusy
        expr: rate(process_cpu_seconds_total[5m]) > 0.8 and on (instance) rankfeed_replicas
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is near the one core that it can use. Add replicas."}

      - alert: RankfeedSnapshotsOverdue
        expr: rankfeed_snapshot_overdue_seconds > 120
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Work on a board is over 2 minutes late. See `rankfeed snapshot list`."}

      - alert: RankfeedSnapshotCacheSmall
        expr: |
          rate(rankfeed_snapshot_cache_misses_total[5m]) > 1000
            and rankfeed_snapshot_cache_bytes > 0.95 * rankfeed_snapshot_cache_limit_bytes
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} keeps fetching blocks. Raise --snapshot-cache-mb."}

      - alert: RankfeedDeliveryLagging
        expr: max(rankfeed_delivery_lag_seconds) > 30
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Posts take over 30 s to arrive. Add feed replicas, or lower the threshold."}

      - alert: RankfeedCertificateExpiring
        expr: (rankfeed_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
        labels: {severity: warning}
        annotations: {summary: "The certificate of {{ $labels.instance }} expires within a week."}
