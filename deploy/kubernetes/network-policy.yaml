apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: rankfeed
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: rankfeed}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: rankfeed}
        - namespaceSelector:
            matchLabels: {rankfeed/caller: "true"}
      ports: [{port: grpc}]
    - from:
        - namespaceSelector:
            matchLabels: {rankfeed/monitor: "true"}
      ports: [{port: metrics}]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: rankfeed-ranking}
      ports: [{port: grpc}]
    # DNS, then Redis and Sentinel at their usual ports. Add `to` once you know where they are.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 6379}, {port: 6380}, {port: 26379}]
