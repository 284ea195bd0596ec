# A pod needs no network: its stream is an exec, and sandboxes' traffic leaves through the manager.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: draftbox
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
