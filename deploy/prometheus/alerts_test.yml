# For `promtool test rules`: a healthy installation raises no alert, and a sick one every alert.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'rankfeed_replicas{service="ranking"}', values: 1+0x30}
      - {series: 'rankfeed_replicas{service="scheduler"}', values: 1+0x30}
      - {series: 'rankfeed_replicas{service="feed"}', values: 1+0x30}
      - {series: rankfeed_redis_errors_total, values: 9+0x30}
      - {series: rankfeed_secrets_stale, values: 0+0x30}
      - {series: rankfeed_redis_up, values: 1+0x30}
      - {series: 'rankfeed_calls_total{method="GetAround",code="OK"}', values: 0+1000x30}
      - {series: 'rankfeed_calls_total{method="GetAround",code="NOT_FOUND"}', values: 0+1000x30}
      - {series: 'rankfeed_call_seconds_bucket{method="GetAround",le="0.1"}', values: 0+1000x30}
      - {series: 'rankfeed_call_seconds_bucket{method="GetAround",le="+Inf"}', values: 0+1000x30}
      - {series: process_cpu_seconds_total, values: 0+30x30}
      - {series: rankfeed_snapshot_overdue_seconds, values: 5+0x30}
      - {series: rankfeed_snapshot_cache_misses_total, values: 0+90000x30}
      - {series: rankfeed_snapshot_cache_bytes, values: 50+0x30}
      - {series: rankfeed_snapshot_cache_limit_bytes, values: 100+0x30}
      - {series: rankfeed_delivery_lag_seconds, values: 1+0x30}
      - {series: rankfeed_certificate_expiry_timestamp_seconds, values: 0+0x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}

  - interval: 1m
    input_series:
      - {series: 'rankfeed_replicas{service="feed"}', values: 1+0x30}
      - {series: rankfeed_redis_errors_total, values: 0+60x30}
      - {series: rankfeed_secrets_stale, values: 1+0x30}
      - {series: rankfeed_redis_up, values: 0+0x30}
      - {series: 'rankfeed_calls_total{method="GetAround",code="OK"}', values: 0+1000x30}
      - {series: 'rankfeed_calls_total{method="GetAround",code="UNAVAILABLE"}', values: 0+20x30}
      - {series: 'rankfeed_call_seconds_bucket{method="GetAround",le="0.5"}', values: 0+900x30}
      - {series: 'rankfeed_call_seconds_bucket{method="GetAround",le="+Inf"}', values: 0+1000x30}
      - {series: process_cpu_seconds_total, values: 0+55x30}
      - {series: rankfeed_snapshot_overdue_seconds, values: 0+60x30}
      - {series: rankfeed_snapshot_cache_misses_total, values: 0+90000x30}
      - {series: rankfeed_snapshot_cache_bytes, values: 99+0x30}
      - {series: rankfeed_snapshot_cache_limit_bytes, values: 100+0x30}
      - {series: rankfeed_delivery_lag_seconds, values: 0+60x30}
      - {series: rankfeed_certificate_expiry_timestamp_seconds, values: 86400+0x30}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 25m
        exp_samples: [{labels: "{}", value: 11}]
