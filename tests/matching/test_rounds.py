import numpy as np

from crackdist.imaging.photo import Photo
from crackdist.matching.features import take_features
from crackdist.matching.pairs import link_pair
from crackdist.matching.rounds import Matches, Shot, match_new
from crackdist.matching.shortlist import sketch_of
from tests.support.walls import bare_wall


def test_shuffled_strips_are_joined_with_few_pairs_and_no_pair_is_tried_twice():
    places = [(wall, left) for wall in (5, 6) for left in range(0, 1200, 100)]
    features = {
        f"{wall}-{left:04d}": take_features(Photo(bare_wall(wall, (1400, 200))[:, left : left + 280].copy()))
        for wall, left in np.random.default_rng(0).permutation(places).tolist()
    }
    shots = [Shot(name, each.size_wh, sketch_of(each), None) for name, each in features.items()]
    matches, tried = Matches(), []

    def link(pairs):
        tried.extend(pairs)
        return [each for pair in pairs for each in link_pair(pair, *map(features.get, pair))]

    def surfaces():
        return sorted(set(matches.overlaps.surfaces(sorted(matches.settled)).values()))

    gap = {"5-0400", "5-0500", "5-0600"}
    match_new([shot for shot in shots if shot.name not in gap], matches, link)
    assert surfaces() == ["5-0000", "5-0700", "6-0000"]
    first_night = len(tried)
    match_new(shots, matches, link)
    assert surfaces() == ["5-0000", "6-0000"]
    assert all(gap & set(pair) for pair in tried[first_night:])
    assert len(set(tried)) == len(tried) < 5 * len(shots)

    matches = matches.among(features.keys() - gap)
    assert matches.overlaps.surfaces(["5-0000", "5-0700"])["5-0700"] == "5-0700"
