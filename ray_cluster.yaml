# AWS: a small CPU head that stays up, and spot GPU workers that exist only while a job runs.
# docs/operations.md fills in the placeholders and creates the roles.
cluster_name: crackdist
auth_mode: token
max_workers: 4
idle_timeout_minutes: 5

provider:
  type: aws
  region: YOUR_REGION
  cache_stopped_nodes: false # stopped machines would keep their disks, and cost

auth:
  ssh_user: ubuntu

docker:
  image: YOUR_REGISTRY/crackdist:latest
  container_name: crackdist
  pull_before_run: true
  run_options: ["--ulimit nofile=65536:65536", "--env AWS_DEFAULT_REGION=YOUR_REGION"]
  worker_run_options: ["--gpus all"]

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 4}
    node_config:
      InstanceType: m6i.xlarge
      ImageId: YOUR_AMI
      IamInstanceProfile: {Name: crackdist-head}
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true}
  gpu_spot:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 8, GPU: 1}
    node_config:
      InstanceType: g6.2xlarge
      ImageId: YOUR_AMI
      IamInstanceProfile: {Name: crackdist-worker} # the launcher gives workers none by itself
      InstanceMarketOptions: {MarketType: spot}
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings: *disk

initialization_commands:
  - aws ecr get-login-password --region YOUR_REGION | docker login --username AWS --password-stdin YOUR_REGISTRY

# The image holds everything. Left out, these would be the launcher's own pip installs.
setup_commands: []
head_setup_commands: []
worker_setup_commands: []

# Ray does not tell a job how far the cluster can grow, so CRACKDIST_MAX_* repeat the limits above.
# The dashboard stays on loopback: `ray dashboard ray_cluster.yaml` tunnels to it over SSH.
head_start_ray_commands:
  - ray stop
  - >-
    CRACKDIST_MAX_GPUS=4 CRACKDIST_MAX_CPUS=36
    ray start --head --port=6379 --object-manager-port=8076
    --autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=127.0.0.1 --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
