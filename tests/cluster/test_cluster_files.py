"""The cluster files, checked as far as they can be without a cloud."""

import os
import re
import shlex
import subprocess
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import pytest
import typer
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from crackdist.cli.main import app
from crackdist.training.recipes import read_recipe, resolve_settings

ROOT = Path(__file__).parents[2]
RAY_JOBS = ["inspect", "train", "tune"]
DOCKERFILE = (ROOT / "cluster/Dockerfile").read_text()
CRON_COMMAND = (ROOT / "cluster/nightly.cron").read_text().splitlines()[-1].split(maxsplit=5)[5]


def manifests(name):
    return list(yaml.safe_load_all((ROOT / f"cluster/kuberay/{name}.yaml").read_text()))


def validate_kubernetes(manifest):
    import kubernetes_validate

    kubernetes_validate.validate(manifest, "1.34", strict=True)


def capacity(node_types, resource):
    return sum(
        kind["resources"].get(resource, 0) * max(kind["max_workers"], 1) for kind in node_types.values()
    )


@pytest.fixture(scope="module")
def launcher():
    """With Ray's defaults merged in, as `ray up` sees it."""
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(yaml.safe_load((ROOT / "ray_cluster.yaml").read_text()))
    validate_config(config)
    return config


@pytest.fixture(scope="module")
def stack():
    from cfnlint.decode import cfn_yaml

    return cfn_yaml.load(ROOT / "cluster/aws_roles.yaml")["Resources"]


def test_the_launcher_opens_no_dashboard_and_installs_nothing(launcher):
    assert launcher["auth_mode"] == "token"
    assert re.findall(r"--dashboard-host=(\S+)", " ".join(launcher["head_start_ray_commands"])) == [
        "127.0.0.1"
    ]
    assert "security_group" not in launcher["provider"]  # the launcher's own admits only SSH
    assert launcher["head_setup_commands"] == launcher["worker_setup_commands"] == []


def test_only_spot_gpu_workers_come_and_go(launcher):
    for name, kind in launcher["available_node_types"].items():
        is_worker = name != launcher["head_node_type"]
        assert ("GPU" in kind["resources"]) == ("InstanceMarketOptions" in kind["node_config"]) == is_worker
        assert kind["min_workers"] == 0
    for resource in ("CPU", "GPU"):
        most = capacity(launcher["available_node_types"], resource)
        assert f"CRACKDIST_MAX_{resource}S={most} " in launcher["head_start_ray_commands"][-1]


def test_node_configs_are_valid_ec2_requests_with_a_role_that_exists(launcher, stack):
    from botocore.session import get_session
    from botocore.validate import validate_parameters

    request = get_session().get_service_model("ec2").operation_model("RunInstances").input_shape
    profiles = [resource["Properties"].get("InstanceProfileName") for resource in stack.values()]
    for kind in launcher["available_node_types"].values():
        node = kind["node_config"]
        validate_parameters(node | {"MinCount": 1, "MaxCount": 1}, request)
        assert node["InstanceType"] in request.members["InstanceType"].enum
        assert node["IamInstanceProfile"]["Name"] in profiles


def test_the_roles_are_valid_cloudformation():
    from cfnlint.api import lint

    assert lint((ROOT / "cluster/aws_roles.yaml").read_text()) == []


@pytest.mark.parametrize("name", ["namespace", "nightly"])
def test_plain_manifests_fit_the_kubernetes_schemas(name):
    for manifest in manifests(name):
        validate_kubernetes(manifest)


@pytest.mark.parametrize("name", RAY_JOBS)
def test_ray_jobs_have_valid_pods_and_the_capacity_that_they_state(name):
    from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr

    (job,) = manifests(name)
    cluster = job["spec"]["rayClusterSpec"]
    assert job["spec"]["shutdownAfterJobFinishes"] and cluster["authOptions"] == {"mode": "token"}
    assert f"RAY_VERSION={cluster['rayVersion']}\n" in DOCKERFILE
    for group in [cluster["headGroupSpec"], *cluster["workerGroupSpecs"]]:
        validate_kubernetes({"apiVersion": "v1", "kind": "Pod", **group["template"]})
    autoscaling = _derive_autoscaling_config_from_ray_cr({"metadata": job["metadata"], "spec": cluster})
    head = cluster["headGroupSpec"]["template"]["spec"]["containers"][0]
    for resource in ("CPU", "GPU"):
        most = capacity(autoscaling["available_node_types"], resource)
        assert {"name": f"CRACKDIST_MAX_{resource}S", "value": str(most)} in head["env"]


def entry_point_options(name):
    if name == "cron":
        entry_point = CRON_COMMAND.partition(" -- ")[2].partition(" >>")[0]
    else:
        entry_point = manifests(name)[0]["spec"]["entrypoint"]
    _, script, *arguments = shlex.split(entry_point.replace("/home/ray/app", str(ROOT)))
    command = re.search(r'main\("(\w+)"\)', Path(script).read_text())[1]
    return typer.main.get_command(app).commands[command].make_context(command, arguments).params


@pytest.mark.parametrize("name", ["train", "tune"])
def test_training_pods_get_a_full_batch_and_room_for_their_photos(name):
    options = entry_point_options(name)
    settings = resolve_settings(read_recipe(options["config"]))
    assert settings.batch_size == 32 * options["workers"]
    (group,) = manifests(name)[0]["spec"]["rayClusterSpec"]["workerGroupSpecs"]
    disk = group["template"]["spec"]["containers"][0]["resources"]["limits"]["ephemeral-storage"]
    assert int(disk.removesuffix("Gi")) * 2**30 > 1000 * 96e6


@pytest.mark.parametrize("name", [*RAY_JOBS, "cron"])
def test_entry_points_take_their_options_and_may_write_their_output(name, stack):
    options = entry_point_options(name)
    writable = stack["DataPolicy"]["Properties"]["PolicyDocument"]["Statement"][-1]["Resource"]
    key = options["out"].removeprefix("s3://YOUR_BUCKET")
    assert any(fnmatch(key, arn["Fn::Sub"].partition("${Bucket}")[2]) for arn in writable)


def test_the_image_has_a_ray_and_a_python_that_the_package_accepts():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    ray = next(each for each in map(Requirement, project["dependencies"]) if each.name == "ray")
    python = ".".join(re.search(r"-py(3)(\d+)", DOCKERFILE).groups())
    assert python in SpecifierSet(project["requires-python"])
    assert re.search(r"RAY_VERSION=(\S+)", DOCKERFILE)[1] in ray.specifier


def test_the_kubernetes_schedule_waits_for_the_job_that_it_starts():
    schedule, (job,) = manifests("nightly")[0]["spec"], manifests("inspect")
    pod = schedule["jobTemplate"]["spec"]["template"]["spec"]
    steps = [container["args"] for container in pod["initContainers"] + pod["containers"]]
    assert schedule["concurrencyPolicy"] == "Forbid"
    assert [step[0] for step in steps] == ["delete", "create", "wait", "wait"]
    assert {step[1] for step in steps} == {
        f"rayjob/{job['metadata']['name']}",
        "--filename=/job/inspect.yaml",
    }
    assert job["spec"]["activeDeadlineSeconds"] < int(steps[2][-1].removeprefix("--timeout=")[:-1]) * 3600


def test_the_cron_line_does_not_start_while_it_is_still_running(tmp_path):
    # This stand-in for docker starts the next night's run while it is itself running.
    docker = tmp_path / "docker"
    docker.write_text('#!/bin/sh\necho started\n[ -n "$INNER" ] || INNER=1 sh -c "$LINE" || echo skipped\n')
    docker.chmod(0o755)
    environment = {"HOME": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}", "LINE": CRON_COMMAND}
    for _ in range(2):
        subprocess.run(CRON_COMMAND, shell=True, env=environment, check=True, timeout=10)
    assert (tmp_path / "nightly.log").read_text().split() == ["started", "skipped"] * 2
