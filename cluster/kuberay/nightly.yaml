# Runs inspect.yaml, from the ConfigMap crackdist-inspect, every night. It cannot overlap itself: the pod lives
# until the RayJob ends, and the RayJob's name is fixed. KubeRay's own RayCronJob has no concurrency policy.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: crackdist-nightly
  namespace: crackdist
spec:
  schedule: "0 1 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 14400
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          serviceAccountName: crackdist-nightly
          restartPolicy: Never
          volumes:
            - {name: job, configMap: {name: crackdist-inspect}}
          # The image has no shell, so each step is a container.
          initContainers:
            - name: remove-last-run
              image: &kubectl registry.k8s.io/kubectl:v1.34.0
              args: [delete, rayjob/crackdist-inspect, --ignore-not-found, --cascade=foreground]
            - name: start
              image: *kubectl
              args: [create, --filename=/job/inspect.yaml]
              volumeMounts: [{name: job, mountPath: /job}]
            - name: wait
              image: *kubectl
              args: [wait, rayjob/crackdist-inspect, "--for=jsonpath={.status.endTime}", --timeout=23h]
          containers:
            - name: require-success
              image: *kubectl
              args: [wait, rayjob/crackdist-inspect, "--for=jsonpath={.status.jobStatus}=SUCCEEDED", --timeout=30s]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: crackdist-nightly
  namespace: crackdist
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: crackdist-nightly
  namespace: crackdist
rules:
  - apiGroups: [ray.io]
    resources: [rayjobs]
    verbs: [create, delete, get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: crackdist-nightly
  namespace: crackdist
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: crackdist-nightly}
subjects:
  - {kind: ServiceAccount, name: crackdist-nightly, namespace: crackdist}
