"""Write the manual's three reference pages from the code. A test fails when they are out of date."""

import ast
import dataclasses
import inspect
import itertools
import json
import re
from collections import Counter
from importlib.metadata import entry_points
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer

import timespot
from timespot.cli import app
from timespot.research.methods.trainable import Settings, method_class
from timespot.research.training.recipe import Inputs, Schedule

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = "<!-- Written by .ci/reference.py. Change the code, and run that. -->"
MANY_COMMANDS = 8


def table(headings, rows):
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in (headings, *cells)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def described(text, what):
    if not text:
        raise SystemExit(f"{what} has no description.")
    return text


def commands(group, path="timespot"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def parameters(name, command):
    """Those that are shown, each with its row."""
    shown = (parameter for parameter in command.params if not parameter.hidden)
    return [(p, (f"`{spelling(p)}`", default(p), described(p.help, f"{name} {p.name}"))) for p in shown]


def command_sections():
    """An option that many commands share is described once, and named in their usage."""
    listed, headings = dict(commands(typer.main.get_command(app))), ("Argument", "Default", "Meaning")
    uses = Counter(row for name, command in listed.items() for _, row in parameters(name, command))
    shared = [row for row, count in uses.items() if count >= MANY_COMMANDS]
    yield "Many commands share these options:\n\n" + table(headings, shared)
    for name, command in listed.items():
        shown = parameters(name, command)
        own = [(p, row) for p, row in shown if row not in shared]
        needed = [spelling(p) for p, _ in own if p.param_type_name == "argument" or p.required]
        others = [f"[{spelling(p)}]" for p, row in shown if row in shared] + ["[OPTIONS]"] * (len(own) > len(needed))
        yield f"## {name}\n\n{inspect.cleandoc(command.help)}\n\n    {' '.join([name, *needed, *others])}"
        if own:
            yield table(headings, [row for _, row in own])


def spelling(parameter):
    kind = parameter.type_descriptor.annotation
    choices = get_args(kind) if get_origin(kind) is Literal else None
    value = parameter.metavar or ("|".join(choices) if choices else parameter.name.upper())
    if parameter.param_type_name == "argument":
        value += "..." * (parameter.nargs == -1 and not value.endswith("..."))
        return value if parameter.required else f"[{value}]"
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else " ".join([flags, *[value] * parameter.nargs])


def default(parameter):
    value = parameter.default
    return "required" if parameter.required else "" if value in (None, "") or value is False else f"`{value}`"


def signature(function):
    """Without types, which `help` and editors show."""
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    plain = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in given])
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(plain))


def markdown(docstring):
    """From Google's style: a section of named entries becomes a list, and an example a block of code."""
    text, *sections = re.split(r"^(Args|Attributes|Returns|Yields|Raises|Example):\n", docstring, flags=re.MULTILINE)
    parts = [text.strip()]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        body = inspect.cleandoc("\n" + body).strip()
        if heading == "Example":
            parts.append(f"```pycon\n{body}\n```")
        elif heading in ("Args", "Attributes"):
            parts.append(re.sub(r"^(\*?\w+):", r"- `\1`:", body, flags=re.MULTILINE))
        else:
            parts.append(f"{heading}: {body}")
    return "\n\n".join(parts)


def entry(level, name, thing, call=None):
    text = markdown(described(inspect.getdoc(thing), name))
    return f"{'#' * level} {name}\n\n" + (f"`{call}`\n\n" if call else "") + text


def python_sections():
    things = {name: getattr(timespot, name) for name in timespot.__all__}
    for name, thing in sorted(things.items(), key=lambda item: (item[0] != "Library", inspect.isclass(item[1]))):
        if inspect.isfunction(thing):
            yield entry(2, name, thing, f"timespot.{name}{signature(thing)}")
            continue
        fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else None
        made = f"timespot.{name}{signature(thing.__init__)}" if thing is timespot.Library else None
        yield entry(2, name, thing, f"{name}({', '.join(fields)})" if fields else made)
        for key, member in vars(thing).items():
            if not key.startswith("_") and (inspect.isfunction(member) or isinstance(member, property)):
                call = f"{key}{signature(member)}" if inspect.isfunction(member) else None
                yield entry(3, f"{name}.{key}", member, call)


def field_docstrings(kind):
    """The string that follows each field in the source of a class, or of its parents."""
    found = {}
    for owner in (owner for owner in kind.__mro__[::-1] if owner.__module__.startswith("timespot")):
        for field, after in itertools.pairwise(ast.parse(inspect.getsource(owner)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[field.target.id] = after.value.value
    return found


def keys(title, kind, common=None):
    """Of the `common` keys, only those with another default are listed."""
    inherited, texts, rows = common.model_fields if common else {}, field_docstrings(kind), []
    for name, field in kind.model_fields.items():
        if name not in inherited or inherited[name].default != field.default:
            value = "" if field.default is None else f"`{json.dumps(field.default)}`"
            marks = "*" * (name in getattr(kind, "kept_keys", tuple)()) + "†" * (
                name in getattr(kind, "for_inference", ())
            )
            text = described(texts.get(name), f"{kind.__name__}.{name}")
            if get_origin(field.annotation) is Literal:
                text += f" Values: {', '.join(f'`{choice}`' for choice in get_args(field.annotation))}."
            rows.append((f"`{name}` {marks}", value, text))
    return f"## {title}\n\n" + table(("Key", "Default", "Meaning"), rows)


def recipe_sections():
    yield from (keys("[train]", Schedule), keys("[data]", Inputs), keys("[model], for every method", Settings))
    for method in sorted(entry_points(group="timespot.methods").names):
        yield keys(f"[model], for {method}", method_class(method).settings_type, Settings)


def pages():
    contents = {
        "commands.md": (
            "# Commands\n\n`timespot COMMAND --help` prints the same. The exit status is 0 when all went well, 1 when "
            "something failed, and 2 for wrong usage.",
            *command_sections(),
        ),
        "python.md": (
            "# Python reference\n\nThese names are the whole public interface, beside the [base classes](extending.md) "
            "for encoders and methods. [Python, HTTP and "
            "assistants](programs.md) introduces them.",
            *python_sections(),
        ),
        "recipe-keys.md": (
            "# Recipe keys\n\nThe keys that a [recipe](training.md#recipes) or `train --set` may give, with the "
            "values that hold where neither does. Keys marked * are kept from the earlier model by `train --init`. "
            "Keys marked † can be changed by `predict --set`.",
            *recipe_sections(),
        ),
    }
    return {name: "\n\n".join([GENERATED, *parts]) + "\n" for name, parts in contents.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8", newline="\n")
