"""A study on disk. Every file appears whole or not at all, so processes can share the folder."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from syntaxre import files
from syntaxre.errors import InputError
from syntaxre.formats import read, to_dict
from syntaxre.storage.migrations import FORMAT, has_surface_model, migrated_study
from syntaxre.study.plan.arms import Arm, as_json, linked, only_model
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

PLAN, GOLD, TEST, RESULTS = "study.json", "gold.json", "test.jsonl", "results.json"
_REPORTS = ("report.html", RESULTS, "table.md", "table.tex", GOLD, TEST)


class Plan(NamedTuple):
    """What a call of `compare` asks for.

    Attributes:
        shared: The settings that were given for all arms, and a fingerprint of the data.
        defaults: The values of settings that were not given.
        notes: Caveats for the report.
        field: What the task fills.
        against: The arms that all others are also tested against.
        primary: The arm whose comparison was named as the study's question.
    """

    shared: dict[str, Json]
    defaults: dict[str, Json]
    arms: Sequence[Arm]
    seeds: Sequence[int]
    notes: Sequence[str]
    field: str
    against: Sequence[str] = ()
    primary: str | None = None


class StudyFolder:
    """The plan, the test documents with their gold, and a file for each finished run."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def plan(self) -> dict[str, Json]:
        """What all runs share, with the ``arms`` and ``seeds`` asked for so far."""
        if not (self.path / PLAN).is_file():
            raise InputError(f"has no {PLAN}; give the folder of a compare", str(self.path))
        plan = self.read_json(self.path / PLAN, "format", "shared", "arms", "seeds")
        if plan["format"] > FORMAT:
            problem = f"is of format {plan['format']}, and this syntaxre reads up to {FORMAT}"
            raise InputError(f"{problem}; upgrade syntaxre", str(self.path / PLAN))
        return migrated_study(plan)

    def arms(self) -> list[Arm]:
        plan = self.plan()
        return linked(
            Arm(arm["name"], arm["settings"], task_options=arm["task_options"])
            for arm in plan["arms"]
        )

    def primary(self) -> str | None:
        """The arm whose comparison is tested alone: the one that was named, or the only model."""
        return self.plan()["primary"] or only_model(self.arms())

    def settled_primary(self, named: str | None) -> str | None:
        """The primary arm from now on. Once a lead can have been seen, it stays."""
        if not self.started():
            return named
        tested = (self.path / arm.folder for arm in self.arms() if arm.makes_a_claim)
        if not any(any(runs.glob("seed-*.json")) for runs in tested):
            return named or self.plan()["primary"]
        primary = self.primary()
        if named not in (None, primary):
            was = f"its primary arm is {primary!r}" if primary else "it has no primary arm"
            raise InputError(
                f"the study has scores already, and {was}; leave primary out, or test {named!r} "
                "in another folder with fresh seeds",
                str(self.path),
            )
        return primary

    def outputs(self) -> list[Path]:
        """The files that a call may write anew."""
        return [self.path / name for name in (PLAN, *_REPORTS)]

    def check_usable(self) -> None:
        """Raise for a folder that cannot be written, or that holds something else."""
        files.check_room(self.path)
        taken = [name for name in (*_REPORTS, "runs", "plots") if (self.path / name).exists()]
        if taken and not (self.path / PLAN).exists():
            raise InputError(f"has a {taken[0]} but no study; choose another", str(self.path))

    def started(self, arm: str = "*", seed: int | str = "*") -> bool:
        """Whether there is a run, finished or not, of the arm with this key and of this seed."""
        run = f"runs/{arm}/seed-{seed}"
        return any(self.path.glob(f"{run}.json")) or any(map(Path.is_dir, self.path.glob(run)))

    def check_same(self, shared: dict[str, Json], defaults: dict[str, Json]) -> None:
        """Raise if the folder has runs with other ``shared`` settings."""
        if not self.started():
            return
        stored, given = defaults | self.plan()["shared"], defaults | shared
        for name in stored | given:
            if (old := stored.get(name)) != (new := given.get(name)):
                change = "is other data" if name == "data" else f"was {old!r}, and is now {new!r}"
                raise InputError(
                    f"the study's {name} {change}; keep it as it was, or choose another folder",
                    str(self.path),
                )

    def check_can_grow(self) -> None:
        """Raise if finished runs have something that new ones would lack."""
        arms = self.arms() if self.started() else []
        if any(has_surface_model(run) for arm in arms for run in self.runs(arm).values()):
            raise InputError(
                "its runs have the surface model of syntaxre 0.3.0, and new ones would not; start "
                "anew in another folder, or ask only for the arms and seeds that are finished",
                str(self.path),
            )

    def join(self, plan: Plan) -> None:
        """Make ``plan`` the study's, beside the arms and seeds that have runs already."""
        with self.lock():
            self.check_same(plan.shared, plan.defaults)
            primary = self.settled_primary(plan.primary)
            shared, arms, seeds = plan.shared, [*plan.arms], {*plan.seeds}
            old = self.plan() if (self.path / PLAN).exists() else None
            if old and self.started():
                shared, wanted = old["shared"], {arm.key for arm in arms}
                arms[:0] = [a for a in self.arms() if a.key in wanted or self.started(a.key)]
                seeds.update(seed for seed in old["seeds"] if self.started(seed=seed))
            elif not old or old["shared"] != shared:
                for stale in (GOLD, TEST):
                    (self.path / stale).unlink(missing_ok=True)
            listed = [
                {
                    "name": arm.name,
                    "folder": arm.folder,
                    "settings": as_json(arm.settings),
                    "task_options": [*arm.task_options],
                }
                for arm in linked({arm.key: arm for arm in arms}.values())
            ]
            record = {"format": FORMAT, "shared": shared, "seeds": sorted(seeds), "arms": listed}
            record |= {"field": plan.field, "against": [*plan.against], "primary": primary}
            self.write_json(
                self.path / PLAN,
                {**record, "notes": plan.notes, "defaults": plan.defaults},
                indent=1,
            )

    def lock(self) -> FileLock:
        """Held while the plan or the report changes."""
        return files.lock(self.path / "study.lock")

    def run_file(self, arm: Arm, seed: int) -> Path:
        return self.path / arm.folder / f"seed-{seed}.json"

    def trees_file(self, arm: Arm) -> Path:
        """The test documents with the arm's trees, if those are not the study's."""
        return self.path / arm.folder / TEST

    def runs(self, arm: Arm) -> dict[int, dict[str, Json]]:
        """The arm's finished runs, by seed."""
        paths = (self.path / arm.folder).glob("seed-*.json")
        records = [self.read_json(file, "seed", "found", "seconds") for file in paths]
        return {record["seed"]: record for record in sorted(records, key=lambda r: r["seed"])}

    @contextmanager
    def claim(self, arm: Arm, seed: int) -> Iterator[bool]:
        """Whether this process is to make the run. A claim ends with the process that holds it."""
        file = self.run_file(arm, seed)
        with ExitStack() as stack:
            try:
                stack.enter_context(
                    files.claiming(file.with_suffix(".lock"), "is being made", file)
                )
            except files.TakenError:
                yield False
                return
            try:
                if due := not file.exists():
                    file.with_suffix("").mkdir(exist_ok=True)
                yield due
            finally:
                with suppress(OSError):  # a run that failed before a checkpoint never started
                    file.with_suffix("").rmdir()

    def read_json(self, path: Path, *keys: str) -> Json:
        remedy = "restore it" if path.name == PLAN else "delete it, and compare again"
        try:
            value = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"is missing or damaged ({error}); {remedy}", str(path)) from error
        if not isinstance(value, dict) or not value.keys() >= {*keys}:
            raise InputError(f"is not as syntaxre wrote it; {remedy}", str(path))
        return value

    def write_json(self, path: Path, value: Json, indent: int | None = None) -> None:
        separators = None if indent else (",", ":")
        files.replace_file(path, json.dumps(value, indent=indent, separators=separators) + "\n")

    def read_documents(self, path: Path) -> list[Document]:
        if not path.exists():
            raise InputError("is missing; compare again, which restores it", str(path))
        return read(path, "jsonl")

    def write_documents(self, path: Path, documents: Sequence[Document]) -> None:
        files.replace_file(path, "".join(json.dumps(to_dict(d)) + "\n" for d in documents))
