"""The names that programs use: of Python, of the command line and of SQL."""

import dataclasses
import inspect
import tempfile

import typer

import slidedb
from slidedb.cli.app import app

PROTOCOLS = ["__enter__", "__exit__", "__iter__", "__len__", "__getitem__", "_repr_html_"]


def parameters(function):
    return [
        [name, parameter.kind.name, repr(parameter.default)]
        for name, parameter in inspect.signature(function).parameters.items()
    ]


def describe_class(kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    members = {
        name: member for name, member in inspect.getmembers(kind) if not name.startswith("_")
    }
    return {
        "bases": [base.__name__ for base in kind.__mro__ if issubclass(base, Exception)],
        "fields": [field.name for field in fields if not field.name.startswith("_")],
        "properties": sorted(name for name in members if isinstance(members[name], property)),
        "protocols": [name for name in PROTOCOLS if hasattr(kind, name)],
        "methods": {n: parameters(m) for n, m in members.items() if inspect.isfunction(m)},
    }


def python_names():
    public = {name: getattr(slidedb, name) for name in slidedb.__all__}
    # These were reached through results before they were exported.
    public["Evidence"] = type(slidedb.audit(["1203"]).evidence[0])
    report = slidedb.heuristic(lambda cells: 9 * cells[0], size="2x2")
    public["Counterexample"], public["Drop"] = (
        type(report.counterexamples[0]),
        type(report.drops[0]),
    )
    return {
        "names": sorted(slidedb.__all__),
        "functions": {n: parameters(f) for n, f in public.items() if inspect.isfunction(f)},
        "classes": {n: describe_class(c) for n, c in public.items() if inspect.isclass(c)},
    }


def flags():
    return {name: sorted(command["options"]) for name, command in command_parameters().items()}


def command_parameters():
    """Each command's positional arguments, and how each of its flags is given."""
    found = {}
    for name, command in typer.main.get_command(app).commands.items():
        arguments, options = [], {}
        for parameter in command.params:
            if parameter.param_type_name == "argument":
                arguments.append({"many": parameter.nargs == -1, "required": parameter.required})
                continue
            for flag in parameter.opts:
                options[flag] = {
                    "takes_value": not parameter.is_flag,
                    "many": parameter.multiple,
                    "required": parameter.required,
                }
        found[name] = {"arguments": arguments, "options": options}
    return found


def sql(db):
    macros = "SELECT function_name, parameters FROM duckdb_functions() WHERE NOT internal"
    with tempfile.TemporaryDirectory() as folder:
        names = sorted(path.stem for path in slidedb.sql_files(folder) if path.stem != "setup")
    return {
        "macros": {
            name: len(arguments)
            for name, arguments in zip(*db.sql(macros).to_pydict().values(), strict=True)
            if not name.startswith("_")
        },
        "states": columns(db.sql("FROM states LIMIT 1").schema),
        "queries": {name: columns(db.query(name).schema) for name in names},
    }


def columns(schema):
    return [f"{field.name}: {field.type}" for field in schema]
