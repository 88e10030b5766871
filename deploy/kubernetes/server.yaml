# What the three Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: each
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  # So that callers find a new pod before the last old one goes. Both gRPC and DNS cache for 30 s.
  minReadySeconds: 70
  template:
    metadata:
      labels: {app.kubernetes.io/part-of: rankfeed}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9410"}
    spec:
      automountServiceAccountToken: false
      # They would be variables named RANKFEED_..., as the flags' are.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 25
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: rankfeed
          ports:
            - {name: health, containerPort: 8410}
            - {name: metrics, containerPort: 9410}
          envFrom:
            - secretRef: {name: rankfeed-redis}
          env:
            - {name: RANKFEED_HEALTH_LISTEN, value: "0.0.0.0:8410"}
            - {name: RANKFEED_METRICS_LISTEN, value: "0.0.0.0:9410"}
            - {name: RANKFEED_RANKING, value: "dns:///rankfeed-ranking:7410"}
            - {name: RANKFEED_TOKENS_FILE, value: /etc/rankfeed/tokens}
            - {name: RANKFEED_TLS_CERT, value: /etc/rankfeed/tls.crt}
            - {name: RANKFEED_TLS_KEY, value: /etc/rankfeed/tls.key}
            - {name: RANKFEED_TLS_CA, value: /etc/rankfeed/ca.crt}
            - {name: RANKFEED_MAX_CONNECTION_AGE, value: 1m}
            - {name: RANKFEED_SHUTDOWN_DELAY, value: 10s}
          # The kubelet cannot probe through TLS, so health has a port of its own.
          startupProbe:
            grpc: {port: 8410, service: liveness}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            grpc: {port: 8410, service: liveness}
            timeoutSeconds: 5
          readinessProbe:
            grpc: {port: 8410}
            periodSeconds: 2
            timeoutSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /etc/rankfeed, readOnly: true}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: rankfeed-tokens}
              - secret: {name: rankfeed-tls}
