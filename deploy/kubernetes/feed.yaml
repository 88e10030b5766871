apiVersion: apps/v1
kind: Deployment
metadata:
  name: rankfeed-feed
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: rankfeed-feed}
  template:
    metadata:
      labels: {app.kubernetes.io/name: rankfeed-feed}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: rankfeed-feed}
      containers:
        - name: server
          command: [rankfeed-feed, --listen, "0.0.0.0:7412"]
          ports:
            - {name: grpc, containerPort: 7412}
          resources:
            # The post cache is 256 MiB of this.
            requests: {cpu: 1, memory: 512Mi}
            limits: {memory: 1536Mi}  # Its cache, and its limits on requests and replies.
---
apiVersion: v1
kind: Service
metadata:
  name: rankfeed-feed
spec:
  # Headless, so that a gRPC client sees every replica.
  clusterIP: None
  selector: {app.kubernetes.io/name: rankfeed-feed}
  ports:
    - {name: grpc, port: 7412}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rankfeed-feed
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: rankfeed-feed}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rankfeed-feed
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rankfeed-feed}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
