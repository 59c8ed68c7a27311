"""What the page may ask of the server."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from crackdist.reviewing.snapshot import CrackName
from crackdist.scale.sources import Positive
from crackdist.store.decisions import Verdict

Coordinate = Annotated[float, Field(ge=-1e6, le=1e7, allow_inf_nan=False)]
Reach = Annotated[float, Field(ge=0, le=200)]
Point = tuple[Coordinate, Coordinate]


class OfPhoto(BaseModel):
    path: str


class OfContent(OfPhoto):
    file_hash: str  # of the photo on screen: a run may since have given its name to another


class Filters(BaseModel):
    show: Literal["unreviewed", "doubtful", "accepted", "rejected", "all"] = "unreviewed"
    folder: str = ""
    grade: str = ""
    confidence: tuple[float, float] | None = None  # from, and up to
    known: list[CrackName] = []  # which the page already has


class PhotoSearch(BaseModel):
    name: str = ""
    folder: str = ""


class Decide(BaseModel):
    verdict: Verdict
    cracks: list[CrackName] = Field(min_length=1, max_length=1000)


class Undo(BaseModel):
    action: str


class Note(BaseModel):
    crack: CrackName
    note: str | None = Field(max_length=2000)


class Gauge(BaseModel):
    crack: CrackName
    gauge_width_mm: Annotated[Positive, Field(le=1000)] | None


class Snap(OfContent):
    ends: tuple[Point, Point]
    reaches_px: tuple[Reach, Reach]


class Draw(OfContent):
    points: list[Point] = Field(min_length=2, max_length=100_000)


class Erase(BaseModel):
    crack: CrackName
    ends: tuple[Point, Point]


class Join(BaseModel):
    crack: CrackName
    other_key: str


class Ruler(OfContent):
    ends: tuple[Point, Point]
    length_mm: Positive
    for_folder: bool = False


class Rectangle(OfContent):
    corners: tuple[Point, Point, Point, Point]
    sides_mm: tuple[Positive, Positive]  # from the first corner to the second, and on to the third
