# Inspects what is new in the bucket. nightly.yaml runs this file.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: crackdist-inspect
  namespace: crackdist
spec:
  entrypoint: >-
    python /home/ray/app/jobs/inspect_survey.py s3://YOUR_BUCKET/photos --out s3://YOUR_BUCKET/results
  # No retry: a second run would succeed, and so hide that photos had failed.
  backoffLimit: 0
  activeDeadlineSeconds: 79200 # 22 hours, so that the next night's run can start
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 300
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          serviceAccountName: crackdist
          containers:
            - name: ray-head
              image: YOUR_REGISTRY/crackdist:latest
              # Ray does not tell a job how far the cluster can grow.
              env:
                - {name: CRACKDIST_MAX_GPUS, value: "4"}
                - {name: CRACKDIST_MAX_CPUS, value: "28"}
              resources:
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            serviceAccountName: crackdist
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray-worker
                image: YOUR_REGISTRY/crackdist:latest
                resources:
                  limits: {cpu: "7", memory: 26Gi, nvidia.com/gpu: 1}
