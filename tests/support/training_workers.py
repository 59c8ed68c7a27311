"""Work that gives the same answer in one process and in two. Spawned processes import it from here."""

import torch

from crackdist.datasets.crops.stream import Crops
from crackdist.models.files import read_model
from crackdist.models.networks import load_network
from crackdist.segment.torch_backend import network_segmenter
from crackdist.training.batches import batches
from crackdist.training.cache_folder import remove_cache
from crackdist.training.distributed import gather
from crackdist.training.learner import Learner
from crackdist.training.loop import train_loop
from crackdist.training.photos import cache_split, with_false_alarms
from crackdist.training.validation import validate

CPU = torch.device("cpu")


def gradients(job):
    """Of the first step, with the norm statistics fixed."""
    learner = Learner(load_network(job.start), job.settings, CPU)
    learner.network.eval()
    cached = cache_split("set", job.sets[0].train, job.cache_owner)
    batch, *_ = batches(Crops([cached], job.settings.crops, 0), job.settings, 0, CPU)
    learner.step(batch, 0)
    return {name: parameter.grad for name, parameter in learner.network.named_parameters()}


def findings(job, model_path):
    model = read_model(model_path)
    segmenter = network_segmenter(load_network(model), model.info)
    cached = cache_split("set", job.sets[0].val, job.cache_owner)
    result = validate(segmenter, [cached], "iou")
    alarms = [photo.hard_spots_xy.tolist() for photo in with_false_alarms(cached, segmenter).photos]
    return {"photos": result.photo_count, "scores": result.scores, "false_alarms": alarms}


def compare(jobs, model_path):
    outcome = {job.settings.model: gradients(job) for job in jobs} | findings(jobs[0], model_path)
    gather(None)  # until all have finished with the photos
    remove_cache(jobs[0].cache_owner)
    return outcome


def train_unbroken(job):
    train_loop(job, CPU, lambda progress: None)
    gather(None)
    remove_cache(job.cache_owner)
