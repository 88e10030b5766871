# Run ./make-secrets first. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: rankfeed

resources: [namespace.yaml, ranking.yaml, scheduler.yaml, feed.yaml, network-policy.yaml]

patches:
  - path: server.yaml
    target: {kind: Deployment}

images:
  - {name: rankfeed, newName: rankfeed, newTag: 0.1.0}

secretGenerator:
  # A new URL gives this one a new name, which restarts the pods.
  - name: rankfeed-redis
    envs: [secrets/redis.env]
  # The servers take up changes to these two while they run.
  - name: rankfeed-tokens
    files: [secrets/tokens]
    options: {disableNameSuffixHash: true}
  - name: rankfeed-tls
    type: kubernetes.io/tls
    files: [secrets/tls.crt, secrets/tls.key, secrets/ca.crt]
    options: {disableNameSuffixHash: true}
