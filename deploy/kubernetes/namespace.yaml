apiVersion: v1
kind: Namespace
metadata:
  name: rankfeed
  labels:
    pod-security.kubernetes.io/enforce: restricted
