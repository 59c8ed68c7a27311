# Trains one model on four GPUs.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: crackdist-train
  namespace: crackdist
spec:
  entrypoint: >-
    python /home/ray/app/jobs/train.py --config /home/ray/app/jobs/recipes/gpu-train.yaml
    --data s3://YOUR_BUCKET/labelled --out s3://YOUR_BUCKET/models/trained --workers 4
  backoffLimit: 2 # a retry resumes from the last checkpoint
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 300
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams: {}
      template:
        spec:
          serviceAccountName: crackdist
          containers:
            - name: ray-head
              image: YOUR_REGISTRY/crackdist:latest
              # Ray does not tell a job how far the cluster can grow.
              env:
                - {name: CRACKDIST_MAX_GPUS, value: "4"}
                - {name: CRACKDIST_MAX_CPUS, value: "30"}
              resources:
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 4
        minReplicas: 4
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
                  # Each pod decodes all training photos to its disk: 96 MB for one of 24 MP.
                  limits: {cpu: "7", memory: 26Gi, nvidia.com/gpu: 1, ephemeral-storage: 100Gi}
