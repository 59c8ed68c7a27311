"""COCO and LabelMe annotations, drawn into masks by the libraries that those formats use themselves."""

import io
import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from pydantic import Base64Bytes, BaseModel, Field, NonNegativeInt, ValidationError

from crackdist.errors import InputError
from crackdist.storage.names import fold

Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]
SidePx = Annotated[int, Field(gt=0, le=100_000)]
ClassNames = tuple[str, ...]  # its name and, in COCO, its number
_LABELME_LINE_PX = 10
_LABELME_POINT_RADIUS_PX = 5
_LABELME_HOLE = "_background_"


class LabelMeShape(BaseModel):
    label: str
    points: list[tuple[Coordinate, Coordinate]]
    shape_type: Literal["polygon", "linestrip", "line", "rectangle", "circle", "point", "mask"] | None = None
    mask: Base64Bytes | None = None

    def draw(self, pen: ImageDraw.ImageDraw, ink: int) -> None:
        if self.shape_type == "mask":
            patch = np.asarray(Image.open(io.BytesIO(self.mask or b"")).convert("L")) > 0
            pen.bitmap([int(part) for part in self.points[0]], Image.fromarray(patch), ink)
        elif self.shape_type in ("line", "linestrip"):
            pen.line(self.points, ink, _LABELME_LINE_PX)
        elif self.shape_type == "rectangle":
            pen.rectangle(np.sort(self.points, axis=0).ravel().tolist(), ink)
        elif self.shape_type == "circle":
            pen.circle(self.points[0], math.dist(self.points[0], self.points[1]), ink)
        elif self.shape_type == "point":
            pen.circle(self.points[0], _LABELME_POINT_RADIUS_PX, ink)
        else:
            pen.polygon(self.points, ink, outline=ink)


class LabelMeDrawing(BaseModel):
    shapes: list[LabelMeShape]
    width: SidePx = Field(alias="imageWidth")
    height: SidePx = Field(alias="imageHeight")

    def classes(self) -> set[ClassNames]:
        return {(fold(shape.label),) for shape in self.shapes if not shape.label.startswith("_")}

    def draw(self, cracks: frozenset[ClassNames]) -> NDArray[np.bool_]:
        canvas = Image.new("L", (self.width, self.height))
        for shape in self.shapes:
            if (is_crack := (fold(shape.label),) in cracks) or shape.label == _LABELME_HOLE:
                shape.draw(ImageDraw.Draw(canvas), int(is_crack))
        return np.asarray(canvas) > 0


class RunLengths(BaseModel):
    size: tuple[SidePx, SidePx]
    counts: str | list[NonNegativeInt]


Outline = list[list[Coordinate]] | RunLengths | None


class CocoAnnotation(BaseModel):
    image_id: int | str
    category_id: int | str
    segmentation: Outline = None


class CocoImage(BaseModel):
    id: int | str
    file_name: str
    width: SidePx
    height: SidePx


class CocoCategory(BaseModel):
    id: int | str
    name: str


@dataclass(frozen=True)
class CocoDrawing:
    width: int
    height: int
    shapes: list[tuple[ClassNames, Outline]]

    def classes(self) -> set[ClassNames]:
        return {names for names, _ in self.shapes}

    def draw(self, cracks: frozenset[ClassNames]) -> NDArray[np.bool_]:
        from pycocotools import mask as coco

        mask = np.zeros((self.height, self.width), bool)
        polygons: list[Any] = []
        for outline in (outline for names, outline in self.shapes if names in cracks):
            if not outline:
                raise ValueError("a crack has only a box; export the set for segmentation")
            if isinstance(outline, RunLengths):
                if outline.size != mask.shape:
                    raise ValueError("a run-length mask is not of its photo's size")
                runs: Any = outline.model_dump()
                if isinstance(outline.counts, list):
                    runs = coco.frPyObjects(runs, *outline.size)
                mask |= coco.decode(runs) > 0
            else:
                polygons += [polygon for polygon in outline if len(polygon) >= 6]  # four would mean a box
        if polygons:
            mask |= coco.decode(coco.merge(coco.frPyObjects(polygons, self.height, self.width))) > 0
        return mask


class CocoFile(BaseModel):
    images: list[CocoImage]
    annotations: list[CocoAnnotation]
    categories: list[CocoCategory] = []

    def drawings(self) -> list[tuple[str, CocoDrawing]]:
        """Each with its photo's file name. A photo that is listed without annotations has no cracks."""
        names = {str(category.id): fold(category.name) for category in self.categories}
        shapes: dict[str, list[tuple[ClassNames, Outline]]] = defaultdict(list)
        for annotation in self.annotations:
            number = str(annotation.category_id)
            shapes[str(annotation.image_id)].append(
                ((names.get(number, number), number), annotation.segmentation)
            )
        return [
            (image.file_name, CocoDrawing(image.width, image.height, shapes[str(image.id)]))
            for image in self.images
        ]


Drawing = LabelMeDrawing | CocoDrawing


def parse_annotations(data: bytes, name: str) -> LabelMeDrawing | CocoFile | None:
    """None for JSON of any other kind."""
    try:
        content = json.loads(data)
        keys = content.keys() if isinstance(content, dict) else set()
        if keys >= {"images", "annotations"}:
            return CocoFile.model_validate(content)
        return LabelMeDrawing.model_validate(content) if "shapes" in keys else None
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'][:3]))}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise InputError(f"{name} cannot be read as COCO or LabelMe ({cause}). Export it again, or move it away.")


def choose_cracks(drawings: Iterable[Drawing], crack_value: str | None, name: str) -> frozenset[ClassNames]:
    """The classes named, or else the only class, or else "crack" where no other class has that word."""
    classes = {names for drawing in drawings for names in drawing.classes()}
    titles = sorted({names[0] for names in classes})
    about_cracks = [title for title in titles if "crack" in title]
    if crack_value is not None:
        wanted = {fold(part.strip()) for part in crack_value.split(",")}
    elif len(titles) == 1 or about_cracks in (["crack"], ["cracks"]):
        wanted = set(about_cracks or titles)
    else:
        wanted = set()
    if classes and not (wanted and wanted <= {part for names in classes for part in names}):
        raise InputError(
            f"The annotations in {name} have the classes {', '.join(map(repr, titles))}. "
            "Name those that are cracks with --crack-value, separated by commas."
        )
    return frozenset(names for names in classes if not wanted.isdisjoint(names))
