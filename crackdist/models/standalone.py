"""A model's stored graphs joined into one, which needs nothing of crackdist to run."""

import onnx
import onnx.parser

from crackdist.models.files import MIN_TILE_PX, TILE_MULTIPLE_PX, ModelFile, threshold_level
from crackdist.models.graphs import with_graphs

# What `segment/` does around the graphs for a photo of one tile, in ONNX's own text form.
_PAD = f"""
    cell = Constant <value_int = {TILE_MULTIPLE_PX}> ()
    zero = Constant <value_ints = [0]> ()
    last = Constant <value_int = -1> ()
    origin = Constant <value_ints = [0, 0]> ()
    plane = Constant <value_ints = [1, 2]> ()
    size = Shape <start = 1, end = 3> (rgb)
    negative_size = Neg (size)
    lacking = Mod (negative_size, cell)
    pads = Concat <axis = 0> (origin, lacking)
    tiles = Pad <mode = "reflect"> (rgb, pads, , plane)
"""
_CROP = """
    whole_map = Gather <axis = 1> (guide_levels, last)
    guided = Slice (whole_map, origin, size, plane)
"""
_CHOOSE_POINTS = """
    low = Constant <value_float = {low}.0> ()
    high = Constant <value_float = {high}.0> ()
    guided_float = Cast <to = 1> (guided)
    above = GreaterOrEqual (guided_float, low)
    below = LessOrEqual (guided_float, high)
    unsure = And (above, below)
    columns = NonZero (unsure)
    points = Transpose (columns)
    # The point head cannot run on no points, so it always gets one more.
    spare = Constant <value = int64[1, 3] {{0, 0, 0}}> ()
    points_nyx = Concat <axis = 0> (points, spare)
"""
_PLACE_POINTS = """
    but_last = Constant <value_ints = [-1]> ()
    rendered = Slice (render_levels, zero, but_last)
    final = ScatterND (guided, points, rendered)
"""
_FINISH = """
    top = Constant <value_float = 255.0> ()
    threshold = Constant <value_float = {threshold}.0> ()
    final_float = Cast <to = 1> (final)
    probability = Div (final_float, top)
    mask = GreaterOrEqual (final_float, threshold)
"""


def standalone_graph(model: ModelFile) -> bytes:
    """From `rgb` (1, H, W, 3) to `probability` and `mask` (1, H, W)."""
    info = model.info
    stored = {name: _prefixed(name, graph) for name, graph in with_graphs(model).graphs().items()}
    steps: list[str | onnx.ModelProto] = [_PAD, stored["guide"], _CROP]
    if info.interval:
        low, high = map(threshold_level, info.interval)
        steps += [_CHOOSE_POINTS.format(low=low, high=high), stored["render"], _PLACE_POINTS]
    else:
        steps.append("final = Identity (guided)")
    steps.append(_FINISH.format(threshold=threshold_level(info.threshold)))

    graph = onnx.parser.parse_graph(
        "crackdist (uint8[1, height, width, 3] rgb)"
        " => (float[1, height, width] probability, bool[1, height, width] mask) {}"
    )
    for step in steps:
        part = onnx.parser.parse_graph(f"part () => () {{{step}}}") if isinstance(step, str) else step.graph
        graph.node.extend(part.node)
        graph.initializer.extend(part.initializer)
    joined = onnx.helper.make_model(
        graph, opset_imports=stored["guide"].opset_import, ir_version=stored["guide"].ir_version
    )
    notes = info.model_dump(include={"threshold", "tile_px", "halo_px", "terms"})
    notes |= {"min_side_px": MIN_TILE_PX, "fingerprint": model.fingerprint}
    onnx.helper.set_model_props(joined, {name: str(value) for name, value in notes.items()})
    return joined.SerializeToString()


def _prefixed(name: str, graph: bytes) -> onnx.ModelProto:
    """Both graphs number their values alike. The inputs keep their names, and so do the guide's features."""
    part = onnx.compose.add_prefix(onnx.load_from_string(graph), f"{name}_", rename_inputs=False)
    for output in part.graph.output[1:]:
        part.graph.node.append(
            onnx.helper.make_node("Identity", [output.name], [output.name.removeprefix(f"{name}_")])
        )
    return part
