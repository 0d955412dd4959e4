# All that oma needs in a cluster: kubectl apply -f kubernetes.yaml
# The namespace is oma's alone, because whoever may create a Job in a namespace can read its Secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: oma
  labels:
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: oma, namespace: oma }
rules:
  - { apiGroups: [batch], resources: [jobs], verbs: [create, get, list, delete] }
  - { apiGroups: [""], resources: [pods], verbs: [list, delete] }
  # The stream. kubectl asks with get over WebSocket, and with create over SPDY.
  - { apiGroups: [""], resources: [pods/exec], verbs: [get, create] }
  # Only to say why a pod was not made, or whether a node is on its way.
  - { apiGroups: [""], resources: [events], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: oma, namespace: oma }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: oma }
subjects:
  # Put the user, group or service account here that runs oma.
  - { apiGroup: rbac.authorization.k8s.io, kind: User, name: oma }
