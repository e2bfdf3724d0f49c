"""Resolves Tiled's typed properties, with the classes and enums of the map's `.tiled-project`."""

import os
from collections import deque
from functools import cached_property
from pathlib import Path
from typing import Any

from grovegym.errors import InputError
from grovegym.platformer.importer.properties import OPAQUE, from_text
from grovegym.platformer.importer.raw_map import check_count
from grovegym.platformer.importer.vocabulary import has_trait, is_filler
from grovegym.platformer.tiled.documents import (
    CustomType,
    Labelled,
    Project,
    Property,
    read_document,
)

MAX_MEMBERS = 10_000  # in the classes and lists of one layer, tile or object

Values = list[tuple[str, Any]]  # names and values, as `Properties.of` takes them


class PropertyResolver:
    """The project is the nearest one in the map's folder or above it, read on first use."""

    def __init__(self, folder: Path) -> None:
        self._folder = Path(os.path.abspath(folder))  # noqa: PTH100 (links stay as they are)
        self.doubts: list[str] = []

    def declared(self, *parts: Labelled) -> dict[str, Property]:
        """Merges the parts' properties by name, over their class's defaults. The last part wins."""
        named = [part for part in parts if part.class_name]
        usages = {part.usage for part in parts}
        found = self._defaults(named[-1].class_name, usages) if named else None
        return (found or {}) | {each.name: each for part in parts for each in part.properties}

    def resolve(self, declared: dict[str, Property]) -> tuple[Values, tuple[str, ...]]:
        """The values, with those inside classes and lists, and the ids of linked objects."""
        values: Values = []
        links, queue, nested = [], deque(declared.values()), 0
        while queue:
            each = queue.popleft()
            name, value = each.name, each.value
            if each.type == "class" or isinstance(value, dict | list):
                members = self._members(each)
                check_count(nested := nested + len(members), MAX_MEMBERS, "nested properties")
                queue += (m for m in members if m.name == name or m.name not in declared)
            elif each.type == "object":
                links.append(str(value))
            elif each.propertytype:
                values += self._enum_values(each)
            elif value is None or (value == "" and each.type != "string"):
                continue  # not set
            elif each.type in ("file", "color"):
                values.append((name, OPAQUE))
            else:
                value = from_text(str(value))
                values.append((name, 1.0 if each.type == "float" and value == 1 else value))
        return values, tuple(link for link in links if link != "0")

    def _members(self, parent: Property) -> list[Property]:
        """The items of a list, or the members of a class over its defaults."""
        if isinstance(parent.value, list):
            items = (item if isinstance(item, dict) else {"value": item} for item in parent.value)
            return [Property.checked(item | {"name": parent.name}, "property") for item in items]
        defaults = self._defaults(parent.propertytype, {"property"})
        if defaults is None:
            self._doubt_type(parent, "only the members that the map itself sets were read")
        members = dict(defaults or {})
        for name, value in parent.value.items() if isinstance(parent.value, dict) else ():
            default = members.get(name) or Property(name=name)
            if isinstance(value, dict) and isinstance(default.value, dict):
                value = default.value | value
            members[name] = default.model_copy(update={"value": None if value == "" else value})
        if defaults == members == {}:  # a class with no members is a mark in itself
            return [Property(name=parent.name)]
        return [  # `amount` inside `damage` is the damage
            each.model_copy(update={"name": f"{parent.name} {name}"}) if is_filler(name) else each
            for name, each in members.items()
        ]

    def _enum_values(self, each: Property) -> Values:
        enum = next((t for t in self._types.get(each.propertytype, ()) if t.type == "enum"), None)
        if each.type != "int":
            words = [word for word in str(each.value or "").split(",") if word]
        elif enum and type(number := from_text(str(each.value))) is int and number >= 0:
            words = [
                word
                for index, word in enumerate(enum.values)
                if (number >> index & 1 if enum.is_flags else number == index)
            ]
        else:
            self._doubt_type(each, "its number was passed over")
            return []
        is_flags = enum.is_flags if enum else len(words) > 1
        if is_flags and not has_trait("collides", each.name):
            return [(word, True) for word in words]
        return [(each.name, word) for word in words]

    def _defaults(self, class_name: str, usages: set[str]) -> dict[str, Property] | None:
        """None if the project has no such class. An empty default is a value that is not set."""
        for found in self._types.get(class_name, ()):
            if found.type == "class" and (found.usages is None or usages & {*found.usages}):
                return {
                    each.name: each.model_copy(update={"value": None}) if each.value == "" else each
                    for each in found.members
                }
        return None

    def _doubt_type(self, each: Property, outcome: str) -> None:
        if each.propertytype:
            self.doubts.append(
                f"No .tiled-project in the map's folder or above it defines "
                f"{each.propertytype!r}, the type of property {each.name!r}, so {outcome}."
            )

    @cached_property
    def _types(self) -> dict[str, list[CustomType]]:
        folders = self._folder, *self._folder.parents
        paths = next(filter(None, (sorted(at.glob("*.tiled-project")) for at in folders)), [])
        types: dict[str, list[CustomType]] = {}
        for path in paths:
            try:
                project = read_document(path, Project)
            except InputError as error:
                self.doubts.append(f"The class defaults in {path.name!r} are lost: {error}.")
                continue
            if project.object_types_file:
                self.doubts.append(
                    f"The defaults in {project.object_types_file!r} were not read. "
                    f"Saving {path.name!r} in Tiled 1.9 or later moves them into it."
                )
            earlier = set(types)
            for each in project.types:
                if each.name in earlier and each not in types[each.name]:
                    self.doubts.append(
                        f"Several projects define {each.name!r}, and {path.name!r} was passed over."
                    )
                types.setdefault(each.name, []).append(each)
        return types
