#!/usr/bin/env python3
"""Rewrites intrinsics.tsv from the intrinsic definitions that the llvm-22-dev package installs."""

import json
import pathlib
import subprocess

INCLUDE = "/usr/include/llvm-22"
# Families that no AMDGPU program can use.
SKIPPED = ("vp.", "coro.", "objc.", "eh.", "seh.", "instrprof.", "ptrauth.", "hwasan.", "experimental.vp.", "gc")
OVERLOADS = {"Any": "any", "iAny": "int", "fAny": "float", "vAny": "vector", "pAny": "ptr"}
PROPERTIES = {
    "IntrNoMem": "nomem", "IntrReadMem": "read", "IntrWriteMem": "write", "IntrArgMemOnly": "arg",
    "IntrInaccessibleMemOnly": "hidden", "IntrInaccessibleMemOrArgMemOnly": "arg hidden",
    "IntrConvergent": "convergent", "IntrSpeculatable": "speculatable", "Commutative": "commutative",
}

dump = ["llvm-tblgen-22", "--dump-json", "-I", INCLUDE, f"{INCLUDE}/llvm/IR/Intrinsics.td"]
records = json.loads(subprocess.check_output(dump))


def spell(reference):
    record = records[reference["def"]]
    kind, value_type = record["!superclasses"][-1], record["VT"]["def"]
    if kind == "LLVMMatchType":
        return f"={record['Number']}"
    if value_type in OVERLOADS:
        return OVERLOADS[value_type]
    if "LLVMMatchType" in record["!superclasses"]:
        return "any" if record["isAny"] else "?"
    if value_type == "iPTR":
        return f"p{record['Sig'][1] if len(record['Sig']) > 1 else 0}"
    return {"isVoid": "...", "MetadataVT": "metadata", "OtherVT": "token"}.get(value_type, value_type)


def row(record):
    name = record["LLVMName"].removeprefix("llvm.") or record["!name"].removeprefix("int_").replace("_", ".")
    properties = [records[entry["def"]] for entry in record["IntrProperties"]]
    names = {entry["!name"] for entry in properties}
    immediate = {entry["ArgNo"] - 1 for entry in properties if "ImmArg" in entry["!superclasses"]}
    if "IntrHasSideEffects" in names:
        names.discard("IntrNoMem")
    words = [word for key, word in PROPERTIES.items() if key in names]
    if "IntrNoReturn" in names or (record["DisableDefaultAttributes"] and "IntrWillReturn" not in names):
        words.append("mayhang")
    params = ["#" * (index in immediate) + spell(ty) for index, ty in enumerate(record["ParamTypes"])]
    return name, " ".join(map(spell, record["RetTypes"])), " ".join(params), " ".join(words)


intrinsics = [records[name] for name in records["!instanceof"]["Intrinsic"]]
rows = sorted(row(record) for record in intrinsics if record["TargetPrefix"] in ("", "amdgcn") or "r600_read" in record["!name"])
lines = ["\t".join(fields).rstrip() + "\n" for fields in rows if not fields[0].startswith(SKIPPED)]
pathlib.Path(__file__).with_name("intrinsics.tsv").write_text("".join(lines))
