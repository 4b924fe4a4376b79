# By port, since only you know the addresses: add `to` with an ipBlock to narrow each rule.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-servers
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: stethos}
  policyTypes: [Egress]
  egress:
    - ports:
        - {port: 9092, endPort: 9096} # Kafka
        - {port: 5432} # TimescaleDB
        - {port: 6379, endPort: 6380} # Redis
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-sources
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: stethos-ingest}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 1883}, {port: 8883}, {port: 4840}, {port: 502}] # MQTT, OPC UA, Modbus
    - ports: [{port: 80}, {port: 443}] # WebSocket
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-outputs
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: stethos-reasoning}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 80}, {port: 443}, {port: 1883}, {port: 8883}] # webhooks, chat, MQTT
    - ports: [{port: 25}, {port: 465}, {port: 587}] # mail
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-sign-in-provider
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: stethos-api}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}]
