apiVersion: v1
kind: Namespace
metadata:
  name: crackdist
---
# Ray's pods run as this account: give it access to the bucket.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: crackdist
  namespace: crackdist
---
# Ray's ports ask for the token, but PyTorch's rendezvous port does not.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: own-pods-and-operator-only
  namespace: crackdist
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: ray-system}
