{{- $namespace := include "opav.sandboxNamespace" . }}
{{- if .Values.sandbox.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-deny-all
  namespace: {{ quote $namespace }}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
{{- range $name := list "executor" "verifier" "watchdog" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  namespace: {{ quote $namespace }}
rules:
  - { apiGroups: [""], resources: [pods], verbs: [get, list, delete] }
  - { apiGroups: [""], resources: [pods/exec], verbs: [get, create] }
  {{- if ne $name "watchdog" }}
  - { apiGroups: [""], resources: [pods], verbs: [create, patch] }
  - { apiGroups: [""], resources: [events], verbs: [list] }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  namespace: {{ quote $namespace }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $.Release.Name }}-{{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $.Release.Name }}-{{ $name }}, namespace: {{ quote $.Release.Namespace }} }
{{- end }}
