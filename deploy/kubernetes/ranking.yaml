apiVersion: apps/v1
kind: Deployment
metadata:
  name: rankfeed-ranking
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: rankfeed-ranking}
  template:
    metadata:
      labels: {app.kubernetes.io/name: rankfeed-ranking}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: rankfeed-ranking}
      containers:
        - name: server
          command: [rankfeed-ranking, --listen, "0.0.0.0:7410"]
          ports:
            - {name: grpc, containerPort: 7410}
          resources:
            # The snapshot cache is 512 MiB of this.
            requests: {cpu: 1, memory: 768Mi}
            limits: {memory: 1536Mi}  # Its cache, and its limits on requests and replies.
---
apiVersion: v1
kind: Service
metadata:
  name: rankfeed-ranking
spec:
  # Headless, so that a gRPC client sees every replica.
  clusterIP: None
  selector: {app.kubernetes.io/name: rankfeed-ranking}
  ports:
    - {name: grpc, port: 7410}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rankfeed-ranking
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: rankfeed-ranking}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rankfeed-ranking
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rankfeed-ranking}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
