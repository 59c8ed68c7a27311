"""A page as one file that holds its styles, its code and its data."""

from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import Any

from crackdist.store.scripts import as_json


def page_html(template: str, styles: Iterable[str], scripts: Iterable[str], data: dict[str, Any]) -> bytes:
    """The scripts share one scope, and run in their order. A name is under the report's assets, or is
    `package/name` for those of another package.
    """

    def asset(name: str) -> str:
        package, _, file = name.rpartition("/")
        return (files(f"crackdist.{package or 'report'}") / "assets" / file).read_text("utf-8")

    page = Template(asset(template)).substitute(
        styles="\n".join(asset(f"{name}.css") for name in styles),
        scripts="\n".join(asset(f"{name}.js") for name in scripts),
        data=as_json(data),
    )
    return page.encode()
