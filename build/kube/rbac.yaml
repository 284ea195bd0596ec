# All that a manager asks of the cluster. With --volume none it needs no claims.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: draftbox
  namespace: draftbox
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, delete, get, list, watch]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create, delete, get, list]
---
# Put your users in this group, or name them here.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: draftbox
  namespace: draftbox
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: draftbox
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: draftbox
