"""Goes through the source's modules, functions and classes, with sets of possible values in place of real ones."""

import ast
from collections import ChainMap
from importlib.util import resolve_name

from . import roots
from .body import Body
from .lookups import Lookups
from .values import NOTHING, Definition, Instance, Method, Module, Row, Scope, Table, Values, bag, just, only, union

Call = tuple[Definition, tuple[Values, ...], tuple[tuple[str, Values], ...]]
_ITERABLES = {"list", "set", "frozenset", "Iterable", "Iterator", "Sequence", "Collection"}


class Program:
    def __init__(self, files: dict[str, ast.Module]) -> None:
        self.lookups = Lookups()
        self.unvisited: list[Definition] = []
        self._trees = files
        self._files = {_module_name(file): file for file in files}
        self._modules: dict[str, Scope] = {}
        self._members: dict[Definition, dict[str, Values]] = {}
        self._results: dict[Call, Values] = {}
        self._running: set[ast.AST] = set()

    def visit_all(self) -> Lookups:
        """Visits each function knowing only its annotations. Calls visit it again, with what the caller knows."""
        for name in self._files:
            self.module(name)
        visited = set()
        while self.unvisited:
            definition = self.unvisited.pop()
            if definition.node in visited:
                continue
            visited.add(definition.node)
            if isinstance(definition.node, ast.ClassDef):
                for function in only(Definition, union(self._own_members(definition).values())):
                    visited.add(function.node)
                    self.call(_bound(function, Instance(definition)), [], {})
            else:
                self.call(definition, [], {})
        return self.lookups

    def module(self, name: str) -> Scope:
        if name not in self._modules:
            self._modules[name] = ChainMap()
            if file := self._files.get(name):
                Body(self, self._modules[name], file).run(self._trees[file].body)
        return self._modules[name]

    def imported(self, file: str, statement: ast.ImportFrom, name: str) -> Values:
        package = _module_name(file.rpartition("/")[0])
        source = resolve_name("." * statement.level + (statement.module or ""), package)
        if f"{source}.{name}" in self._files:
            return just(Module(f"{source}.{name}"))
        return self.module(source).get(name, NOTHING)

    def call(self, callee: object, arguments: list[Values], keywords: dict[str, Values]) -> Values:
        if isinstance(callee, Method):
            return self.call(callee.function, [just(callee.owner), *arguments], keywords)
        if not isinstance(callee, Definition) or callee.node in self._running:
            return NOTHING
        if isinstance(callee.node, ast.ClassDef):
            if (position := roots.PATH_ARGUMENTS.get(callee.node.name)) is not None:
                at = arguments[position] if position < len(arguments) else keywords.get("at", NOTHING)
                self.lookups.path(roots.EVERYTHING, at)
            return just(Instance(callee))
        key = (callee, tuple(arguments), tuple(keywords.items()))
        if key not in self._results:
            self._running.add(callee.node)
            self._results[key] = self._run(callee, arguments, keywords)
            self._running.remove(callee.node)
        return self._results[key]

    def _run(self, function: Definition, arguments: list[Values], keywords: dict[str, Values]) -> Values:
        node = function.node
        assert not isinstance(node, ast.ClassDef)
        body = Body(self, function.scope.new_child(), function.file)
        positional = [*node.args.posonlyargs, *node.args.args]
        given = dict(zip((parameter.arg for parameter in positional), arguments, strict=False)) | keywords
        for parameter in (*positional, *node.args.kwonlyargs):
            declared = self.declared(parameter.annotation, function.scope)
            declared |= roots.HOLDERS.get((getattr(node, "name", ""), parameter.arg), NOTHING)
            body.scope[parameter.arg] = given.get(parameter.arg, NOTHING) | declared
            self.lookups.store(declared, body.scope[parameter.arg])
        if node.args.vararg:
            body.scope[node.args.vararg.arg] = bag(union(arguments[len(positional) :]))
        if isinstance(node, ast.Lambda):
            return body.evaluate(node.body)
        body.run(node.body)
        declared = self.declared(node.returns, function.scope)
        self.lookups.store(declared, body.result)
        return body.result | declared

    def declared(self, annotation: ast.expr | None, scope: Scope) -> Values:
        """What an annotation says of a value."""
        match annotation:
            case ast.Name(id=name) | ast.Constant(value=str(name)):
                classes = [d for d in only(Definition, scope.get(name, NOTHING)) if isinstance(d.node, ast.ClassDef)]
                return roots.TYPES.get(name) or frozenset(map(Instance, classes))
            case ast.BinOp(left=left, right=right):
                return self.declared(left, scope) | self.declared(right, scope)
            case ast.Subscript(value=ast.Name(id=container), slice=inside):
                parts = inside.elts if isinstance(inside, ast.Tuple) else [inside]
                inner = tuple(self.declared(part, scope) for part in parts)
                if not any(inner):
                    return NOTHING
                if container in _ITERABLES or isinstance(parts[-1], ast.Constant):
                    return bag(inner[0])
                if container in ("dict", "Mapping"):
                    return just(Table(((inner[0], inner[1]),)))
                if container == "tuple":
                    return just(Row(inner))
        return NOTHING

    def attribute(self, owner: object, name: str) -> Values:
        match owner:
            case Module():
                return self.module(owner.name).get(name, NOTHING)
            case Definition(node=ast.ClassDef()):
                return self.attribute(Instance(owner), name)
            case Instance():
                members = self._member(owner.of, name)
                found = [members - frozenset(only(Definition, members))]
                for function in only(Definition, members):
                    method = _bound(function, owner)
                    is_property = _decorators(function) & {"property", "cached_property"}
                    found.append(self.call(method, [], {}) if is_property else just(method))
                return union(found)
        return NOTHING

    def _member(self, cls: Definition, name: str) -> Values:
        if not isinstance(cls.node, ast.ClassDef):
            return NOTHING
        if held := roots.HOLDERS.get((cls.node.name, name)):
            return held
        if name in self._own_members(cls):
            return self._own_members(cls)[name]
        bases = union(cls.scope.get(base.id, NOTHING) for base in cls.node.bases if isinstance(base, ast.Name))
        return union(self._member(base, name) for base in only(Definition, bases))

    def _own_members(self, cls: Definition) -> dict[str, Values]:
        if cls not in self._members:
            assert isinstance(cls.node, ast.ClassDef)
            members = self._members[cls] = {}
            for statement in cls.node.body:
                # Methods do not see the names of their class, so each statement gets a scope of its own.
                own: dict[str, Values] = {}
                Body(self, cls.scope.new_child(own), cls.file, is_class=True).run([statement])
                members.update(own)
                own.clear()
        return self._members[cls]


def _decorators(function: Definition) -> set[str]:
    return {name.id for name in getattr(function.node, "decorator_list", []) if isinstance(name, ast.Name)}


def _bound(function: Definition, owner: Instance) -> Definition | Method:
    return function if "staticmethod" in _decorators(function) else Method(function, owner)


def _module_name(file: str) -> str:
    """For a path from the top of the repository, whose first folder is on Python's path."""
    return ".".join(file.removesuffix(".py").removesuffix("/__init__").split("/")[1:])
