apiVersion: apps/v1
kind: Deployment
metadata:
  name: rankfeed-scheduler
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: rankfeed-scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: rankfeed-scheduler}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: rankfeed-scheduler}
      containers:
        - name: server
          command: [rankfeed-scheduler, --listen, "0.0.0.0:7411"]
          ports:
            - {name: grpc, containerPort: 7411}
          resources:
            # Enough to build a board of 30 million. See "Sizing" in docs/operations.md.
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 3Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: rankfeed-scheduler
spec:
  # Headless, so that a gRPC client sees every replica.
  clusterIP: None
  selector: {app.kubernetes.io/name: rankfeed-scheduler}
  ports:
    - {name: grpc, port: 7411}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rankfeed-scheduler
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: rankfeed-scheduler}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rankfeed-scheduler
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rankfeed-scheduler}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
