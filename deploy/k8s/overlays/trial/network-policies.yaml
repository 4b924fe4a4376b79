apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-servers
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: stethos}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [kafka, timescaledb, redis]}
      ports: [{port: 9092}, {port: 5432}, {port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: servers
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [kafka, timescaledb, redis]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: stethos}
      ports: [{port: server}]
---
# Ingest to sources, reasoning to outputs, and the api to a sign-in provider, on whatever port they use.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-the-plant
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [stethos-ingest, stethos-reasoning, stethos-api]}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]} # not link-local, where a cloud keeps credentials
        - ipBlock: {cidr: "::/0", except: ["fe80::/10"]}
