"""Describes output and functions in the notation of interface-0.1.0.json."""

import inspect

import h5py

JSON_TYPES = {str: "text", bool: "flag", int: "number", float: "number", type(None): "number"}


def json_columns(rows):
    """Each column's type. JSON does not tell whole numbers from others, and only a number is ever null."""
    return {name: " or ".join(sorted({JSON_TYPES[type(row[name])] for row in rows})) for name in rows[0]}


def dataset_types(group):
    """Each dataset below an HDF5 group, with its type and any unit, as in {"time_s": "float64 in s"}."""
    found = {}
    for name, item in group.items():
        if isinstance(item, h5py.Group):
            found |= {f"{name}/{below}": kind for below, kind in dataset_types(item).items()}
        else:
            text = h5py.check_string_dtype(item.dtype)
            kind, unit = text.encoding if text else item.dtype.name, item.attrs["unit"]
            found[name] = f"{kind} in {unit}" if unit else kind
    return found


def parameters(function):
    """Each parameter without its annotation, as in "row=0 (positional or keyword)"."""
    return [
        f"{parameter.replace(annotation=parameter.empty)} ({parameter.kind.description})"
        for parameter in inspect.signature(function).parameters.values()
    ]
